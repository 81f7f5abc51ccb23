#include <catch2/catch.hpp>

#include "base/size.h"
#include "support/dimension_project.h"

namespace dimsmith::test {

TEST_CASE("sizes are read as people write them", "[memory]") {
  CHECK(parse_size("500MB") == 500'000'000);
  CHECK(parse_size("1.5 GiB") == 1'610'612'736);
  CHECK(parse_size("2g") == 2'000'000'000);
  CHECK(parse_size("7b") == 7);
  for (const char* text : {"", "500", "GB", "-1GB", "1.2.3GB", "1bb", "1 PB", "99999999TB"})
    CHECK_FALSE(parse_size(text));
}

TEST_CASE("under --memory-limit a join spills, and what cannot is refused", "[memory]") {
  const DimensionProject project(System::Sqlite);
  // The right side has 400 MB.
  project.set_select(
      "SELECT toInt32(a.number % 2) AS id, sum(length(notes) + ascii(right(notes, 1))) AS total "
      "FROM numbers(400000) a JOIN (SELECT number, concat(repeat('x', 999), toString(number % 2)) "
      "AS notes "
      "FROM numbers(400000)) b ON a.number = b.number GROUP BY id");
  CHECK(project.load(1, {"--memory-limit", "600MB"}) == "2 0 0 0 0");
  const Strings loaded = {"0|209600000", "1|209800000"};
  CHECK(project.db.lines("SELECT id, total FROM d ORDER BY id") == loaded);

  project.set_select(
      "SELECT toInt32(0) AS id, length(groupArray(repeat(toString(number), 100))) AS total FROM "
      "numbers(1000000)");
  const Outcome refused = project.run({"load", "--memory-limit", "500MB"});
  CHECK(refused.exit_code == 1);
  CHECK_THAT(refused.err, Catch::Contains("--memory-limit is too low"));
  CHECK(project.db.lines("SELECT id, total FROM d ORDER BY id") == loaded);
  CHECK(project.run({"load", "--memory-limit", "100MB"}).exit_code == 2);
}

}  // namespace dimsmith::test
