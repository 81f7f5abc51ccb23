// An incremental append or upsert sends each new row, and sends an append's just once.

#include <csignal>
#include <thread>

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "support/copy_project.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;

constexpr const char* kByTime = R"(table="s" incremental="at" lookback="10m")";

void fill_source(const CopyProject& project) {
  project.from.execute({"CREATE TABLE s (id INT PRIMARY KEY, n INT, at DATETIME)",
                        "INSERT INTO s VALUES (1, 1, '2025-01-01 10:00:00'), (2, 2, '2025-01-01 "
                        "12:00:00'), (3, 3, NULL), (4, 4, '2100-01-01 00:00:00')"});
}

}  // namespace

TEST_CASE("incremental copies neither lose nor repeat a row", "[incremental]") {
  const CopyProject project(System::MariaDb, GENERATE(values(kCopyTargets)));
  const AnyDatabase& to = project.to;
  INFO(to.connection().scheme);
  const auto rows = [&] { return join(to.lines("SELECT n FROM t ORDER BY n"), " "); };
  fill_source(project);
  project.set_copy(R"(mode="append")", "", kByTime);
  CHECK(project.copy() == "4 4 0 0");
  // One commits late, one in the second of the last read, and one comes too late.
  project.from.execute(
      {"INSERT INTO s VALUES (5, 5, '2025-01-01 11:55:00'), (6, 6, '2025-01-01 12:00:00'), (7, 7, "
       "'2025-01-01 11:00:00')",
       "UPDATE s SET n = 8, at = '2025-01-02 00:00:00' WHERE id = 1"});
  fs::remove_all(project.path(".dimsmith"));
  CHECK(project.copy() == "6 3 0 0");
  CHECK(project.copy() == "3 0 0 0");
  CHECK(project.copy({"--full"}) == "7 1 0 0");
  CHECK(rows() == "1 2 3 4 5 6 7 8");
  to.execute({to.is_clickhouse() ? "TRUNCATE TABLE t" : "DELETE FROM t"});
  CHECK(project.copy() == "7 7 0 0");

  to.execute({"DROP TABLE t"});
  project.set_copy(R"(mode="upsert")", "", kByTime);
  CHECK(project.copy() == "7 7 0 0");
  project.from.execute({"UPDATE s SET n = 9, at = '2025-01-03 00:00:00' WHERE id = 2"});
  // A run that fails does not move on.
  project.set_copy(R"(mode="upsert")", "<after>SELECT * FROM nowhere</after>", kByTime);
  project.refused_copy();
  project.set_copy(R"(mode="upsert")", "", kByTime);
  CHECK(project.copy() == "4 0 4 0");
  CHECK(rows() == "3 4 5 6 7 8 9");
}

TEST_CASE("an incremental append that is killed is finished by the next", "[incremental]") {
  const CopyProject project(System::MariaDb, GENERATE(kClickHouse, std::optional(System::MariaDb)));
  project.from.execute({"CREATE TABLE s (id INT PRIMARY KEY)"});
  project.set_copy(
      project.to.is_clickhouse() ? R"(mode="append" partition-by="id % 8")" : R"(mode="append")",
      "", R"(table="s" incremental="id")");
  const int kills = rounds("DIMSMITH_KILLS", 6);
  double seconds = 0;
  for (int round = -1; round <= kills; ++round) {
    project.from.execute(
        {fmt::format("INSERT INTO s SELECT seq + {} FROM seq_1_to_2000", (round + 1) * 2000)});
    const Stopwatch stopwatch;
    const auto process = project.start({"load"});
    if (round > 0) {
      std::this_thread::sleep_for(
          std::chrono::duration<double>(seconds * (0.5 + 0.5 * round / kills)));
      process->signal(SIGKILL);
    }
    process->wait();
    if (round == 0) seconds = stopwatch.seconds();
  }
  project.copy();
  CHECK(project.to.value("SELECT count(*) AS n, count(DISTINCT id) AS ids FROM t") ==
        fmt::format("{0}|{0}", (kills + 2) * 2000));
}

TEST_CASE("two sources of one table need a key that tells them apart", "[incremental]") {
  const CopyProject project(System::Sqlite, System::Sqlite);
  project.from.execute({"CREATE TABLE s (id INT PRIMARY KEY)", "INSERT INTO s VALUES (1)"});
  const auto define = [&](const std::string& key) {
    for (const char* shop : {"a", "b"}) {
      project.write(fmt::format("transforms/{}.xml", shop), fmt::format(R"(<transform>
        <source name="s" connection="from" table="s" incremental="id"/><select>SELECT '{}' AS shop, id FROM s</select>
        <table connection="to" name="t" mode="append" {}/></transform>)",
                                                                        shop, key));
    }
  };
  define("");
  CHECK_THAT(project.fail_with(2, {"load"}), Contains("transform 'b' writes this table too"));
  define(R"(key="shop, id")");
  project.copy();
  project.copy();
  CHECK(project.to.lines("SELECT * FROM t ORDER BY shop") == Strings{"a|1", "b|1"});
}

TEST_CASE("every kind of source gives increments", "[incremental]") {
  const CopyProject project(
      GENERATE(kClickHouse, std::optional(System::Sqlite), std::optional(System::Postgres)),
      System::Sqlite);
  const AnyDatabase& from = project.from;
  INFO(from.connection().scheme);
  from.create(
      "s", from.is_clickhouse() ? "id Int32, at DateTime('Asia/Tokyo')" : "id INT, at TIMESTAMP");
  from.execute({"INSERT INTO s VALUES (1, '2025-01-01 10:00:00'), (2, '2025-01-01 12:00:00')"});
  project.set_copy(R"(mode="append")", "",
                   R"(table="s" incremental="at" key="id" where="id > 0 OR id = -1")");
  CHECK(project.copy() == "2 2 0 0");
  from.execute({"INSERT INTO s VALUES (3, '2025-01-01 11:00:00'), (0, '2025-01-01 13:00:00')"});
  CHECK(project.copy() == "2 1 0 0");
  if (!from.is_clickhouse()) return;
  project.set_copy("", "", R"(table="s" incremental="at" key="id")");
  CHECK_THAT(project.fail_with(2, {"load"}), Contains("cannot go with a connection to clickhouse"));
}

TEST_CASE("an increment allows for daylight saving and for a restored source", "[incremental]") {
  const CopyProject project(System::Sqlite, System::Sqlite);
  project.write(
      "dimsmith.xml",
      "<project>" +
          TestDatabase::xml(project.from.connection(), "from", R"(timezone="Europe/Berlin")") +
          TestDatabase::xml(project.to.connection(), "to") + "</project>");
  project.from.execute({"CREATE TABLE s (id INT PRIMARY KEY, at DATETIME)",
                        "INSERT INTO s VALUES (5000, '2025-10-26 02:59:00')"});
  project.set_copy(R"(mode="append")", "", R"(table="s" incremental="at" lookback="0")");
  CHECK(project.copy() == "1 1 0 0");
  project.from.execute({"INSERT INTO s VALUES (5001, '2025-10-26 02:01:00')"});
  CHECK(project.copy() == "2 1 0 0");
  project.set_copy(R"(mode="append")", "", R"(table="s" incremental="id")");
  CHECK(project.copy() == "2 0 0 0");
  project.from.execute({"DELETE FROM s", "INSERT INTO s VALUES (1, NULL)"});
  CHECK(project.copy() == "1 1 0 0");
}

TEST_CASE("a SELECT gets only new rows if it takes each by itself", "[incremental]") {
  const CopyProject project(System::Sqlite, kClickHouse);
  fill_source(project);
  const auto define = [&](const std::string& select,
                          const std::string& table = R"(mode="append">)") {
    project.write(
        "transforms/t.xml",
        fmt::format(
            R"(<transform><source name="s" connection="from" {}/><select>{}</select><table connection="to" {}</table></transform>)",
            kByTime, select, table));
  };
  const auto refusal = [&] { return project.fail_with(2, {"check"}); };
  for (const char* select : {"SELECT maxIf(id, 1) AS id, max(at) AS at FROM s",
                             "SELECT a.id, b.at FROM s a, s b", "SELECT * FROM s LIMIT 1"}) {
    define(select);
    CHECK_THAT(refusal(), Contains("take each row by itself"));
  }
  define("SELECT id FROM s");
  CHECK_THAT(refusal(), Contains("it must copy 'at'"));
  define("SELECT * FROM s", R"(mode="append"><before>SELECT 1</before>)");
  CHECK_THAT(refusal(), Contains("cannot have <before>"));
  define("SELECT * FROM s", R"(mode="append" engine="Null">)");
  CHECK_THAT(project.refused_copy(), Contains("is a Null table"));

  define("SELECT id, at, right('group by', 2) AS word FROM s -- limit");
  CHECK(project.copy() == "4 4 0 0");
  CHECK(project.copy() == "3 0 0 0");
  define("SELECT 1 AS k, count() AS n FROM s", R"(mode="upsert" key="k" name="total">)");
  project.copy();
  project.copy();
  CHECK(project.to.value("SELECT n FROM total") == "4");
}

}  // namespace dimsmith::test
