// An incremental source gives what a full read gives, whatever happens to its table or its copy.

#include <random>
#include <regex>

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "base/digest.h"
#include "support/clickhouse_cluster.h"
#include "support/dimension_project.h"
#include "transform/change_column.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;

/// Reads the table `s` in several ways. Each transform's check compares its way with a full read.
struct Ways : DimensionProject {
  using DimensionProject::DimensionProject;

  void add(const std::string& name, const std::string& attributes,
           const std::string& rows = R"(table="s")") const {
    write("transforms/" + name + ".xml", fmt::format(R"(<transform>
      <source name="{0}" connection="db" {1} {2}/> <source name="whole" connection="db" {1}/>
      <select>SELECT * FROM {0}</select>
      <check name="same">SELECT r FROM (
        SELECT toString(tuple(*)) AS r, 1 AS n FROM result UNION ALL SELECT toString(tuple(*)), -1 FROM whole)
        GROUP BY r HAVING sum(n) != 0</check></transform>)",
                                                     name, rows, attributes));
  }

  /// For each incremental read, "whole" or the number of rows fetched.
  std::string reads(const std::string& command = "load") const {
    const Outcome outcome = run({command, "--verbose"});
    INFO(outcome.err);
    REQUIRE(outcome.exit_code == 0);
    Strings found;
    for (const std::string& line : split(outcome.err, '\n')) {
      if (contains(line, "': read whole")) found.emplace_back("whole");
      if (contains(line, "': fetched "))
        found.push_back(split(line.substr(line.find("': fetched ")), ' ').at(2));
    }
    return join(found, " ");
  }

  std::vector<fs::path> kept_files() const {
    std::vector<fs::path> files;
    std::error_code none;
    for (const auto& entry : fs::recursive_directory_iterator(path(".dimsmith/sources"), none)) {
      if (entry.is_regular_file()) files.push_back(entry.path());
    }
    return files;
  }

  /// Row `i` was written at minute `i` of 2025.
  void fill(int rows) const {
    db.execute(
        {fmt::format("CREATE TABLE s (id INT PRIMARY KEY, code VARCHAR(20), n INT NOT NULL, v INT "
                     "NOT NULL, at {})",
                     db.system() == System::Postgres ? "TIMESTAMP" : "DATETIME")});
    Strings values;
    for (int i = 0; i < rows; ++i)
      values.push_back(fmt::format("({}, 'k{}', 0, {}, '{}')", i - 100, i, i,
                                   format_time(kStart + i * kMinute)));
    db.execute({"INSERT INTO s VALUES " + join(values)});
  }

  static constexpr Micros kStart = midnight(2025, 1, 1);
  static constexpr Micros kMinute = 60 * kSecond;
};

}  // namespace

TEST_CASE("incremental reads equal full ones under random edits", "[incremental]") {
  constexpr int kRows = 13'000;
  const Ways ways(GENERATE(values(kSqlSystems)), R"(timezone="Europe/Berlin")");
  const int seed = 1 + static_cast<int>(ways.db.system());
  std::mt19937 random(static_cast<unsigned>(seed));
  const auto below = [&](int limit) {
    return static_cast<int>(random() % static_cast<unsigned>(limit));
  };
  ways.fill(kRows);
  ways.add("by_time", R"(incremental="at" split-by="id" parallel="2")");
  ways.add("by_version", R"(incremental="v")");
  ways.add("by_text", R"(incremental="at" key="code, id")", R"(table="s" where="n % 3 != 1")");
  ways.add("by_hash", R"(incremental="*")");
  REQUIRE(ways.reads() == "whole whole whole whole");

  int version = kRows;
  for (int night = 1; night <= rounds("DIMSMITH_NIGHTS", 5); ++night) {
    Strings edits;
    for (int edit = 0; edit < 9; ++edit) {
      ++version;
      const std::string fresh =
          fmt::format("'{}'", format_time(Ways::kStart + (20 + night) * kDay + edit * kSecond));
      const std::string old = fmt::format("'{}'", format_time(Ways::kStart - version * kSecond));
      const std::string future =
          fmt::format("'{}'", format_time(midnight(2100, 1, 1) + version * kSecond));
      const std::string time =
          Strings{fresh, fresh, old, future, "NULL"}.at(static_cast<size_t>(below(5)));
      const std::string stamp =
          fmt::format("v = {}, at = {}", below(2) == 0 ? version : -version, time);
      const int first = below(kRows) - 100;
      const std::string one = fmt::format("id = {}", first);
      const std::string some = fmt::format(
          "id BETWEEN {} AND {}", first, first + (edit == 0 && night % 3 == 0 ? 4000 : below(30)));
      edits.push_back(Strings{
          fmt::format("UPDATE s SET n = n + 1, {} WHERE {}", stamp, some),
          fmt::format("DELETE FROM s WHERE {}", some),
          fmt::format("INSERT INTO s VALUES ({0}, {1}, 0, -{0}, {2})", version,
                      below(2) == 0 ? "NULL" : "'K1 '", time),
          fmt::format("UPDATE s SET id = -{} WHERE {}", version, one),
          fmt::format("UPDATE s SET code = upper(code), {} WHERE {}", stamp, some),
      }
                          .at(static_cast<size_t>(edit < 5 ? edit : below(5))));
    }
    INFO(ways.db.system_name() << ", seed " << seed << ", night " << night << ":\n"
                               << join(edits, "\n"));
    ways.db.execute(edits);
    if (night % 5 == 2) fs::remove_all(ways.path(".dimsmith"));
    CHECK(contains(ways.reads(), "whole") == (night % 5 == 2));
  }
}

TEST_CASE("a kept copy that cannot be trusted costs a full read", "[incremental]") {
  const Ways ways(System::MariaDb);
  ways.fill(500);
  ways.add("t", R"(incremental="at" lookback="2m")");
  CHECK(ways.reads("plan") == "whole");
  CHECK(ways.kept_files().empty());
  CHECK(ways.reads() == "whole");
  ways.db.execute({"DELETE FROM s WHERE id = 7"});
  CHECK(ways.reads() == "3");

  const std::vector<fs::path> files = ways.kept_files();
  REQUIRE(files.size() == 6);
  CHECK(fs::status(files[0].parent_path()).permissions() == fs::perms::owner_all);
  for (const fs::path& file : files) CHECK(fs::status(file).permissions() == fs::perms(0600));
  for (size_t i = 0; i < files.size(); ++i) {
    const std::string sound = read_file(files[i]);
    std::string damaged = sound;
    damaged[damaged.size() / 2] ^= 1;
    write_atomically(files[i], i % 2 == 0 ? damaged : sound.substr(1));
    CHECK(ways.reads("plan") == "whole");
    write_atomically(files[i], sound);
  }
  CHECK(ways.reads("plan") == "3");
  CHECK(ways.kept_files() == files);

  std::vector<std::unique_ptr<Process>> rivals;
  ways.db.execute({"UPDATE s SET n = 1, at = '2025-02-01' WHERE id < 0"});
  for (int i = 0; i < 3; ++i) rivals.push_back(ways.start({"load"}));
  for (const auto& rival : rivals) CHECK(rival->wait().exit_code == 0);
  // A restored database, and then a second write in the second of the first.
  ways.db.execute(
      {"UPDATE s SET n = 0, at = '2024-01-01' WHERE id < -10", "UPDATE s SET n = 5 WHERE id = -1"});
  CHECK(ways.reads() == "100");
  ways.db.execute({"ALTER TABLE s MODIFY n BIGINT"});
  CHECK(ways.reads() == "whole");

  // As if it had been read again an hour after its newest rows were first seen.
  CHECK(ways.reads() == "10");
  const fs::path manifest = files[0].parent_path() / "manifest";
  const std::string body = std::regex_replace(split(read_file(manifest), '\n').at(1),
                                              std::regex(R"((marked_at\\":)\d+)"), "$010") +
                           "\n";
  write_atomically(manifest, fmt::format("dimsmith source 1 {}\n{}", sha256_hex(body), body));
  CHECK(ways.reads() == "0");
}

TEST_CASE("keys and times of every kind are hashed", "[incremental]") {
  const Ways ways(GENERATE(System::MariaDb, System::Mysql9));
  ways.db.execute(
      {"CREATE TABLE s (u BIGINT UNSIGNED PRIMARY KEY, i BIGINT, name VARCHAR(9) CHARSET latin1, "
       "at TIMESTAMP(6) NULL, day DATE)",
       "INSERT INTO s VALUES (18446744073709551615, -9223372036854775808, 'é', '2020-01-01 "
       "00:00:00.5', '2020-01-01'), "
       "(0, NULL, 'a', '2020-01-01', '9999-12-31'), (1, 9223372036854775807, 'A ', '2025-01-01', "
       "'2025-01-01')"});
  ways.add("a", R"(incremental="at")");
  ways.add("b", R"(incremental="day" key="day, i")");
  ways.add("c", R"(incremental="at" key="name")");
  CHECK(ways.reads() == "whole whole whole");
  ways.db.execute(
      {"UPDATE s SET name = 'É', at = '2020-01-01 00:00:00.500001', day = '2019-01-01' WHERE u > 1",
       "DELETE FROM s WHERE u = 0"});
  CHECK(ways.reads() == "2 2 2");
}

TEST_CASE("incremental sources and copies go with an engine on a cluster", "[incremental]") {
  const Ways ways(System::MariaDb);
  ways.write("dimsmith.xml",
             fmt::format("<project>{}{}</project>", ways.db.xml("db"),
                         engine_xml(ClickHouseCluster::shared().new_database(), "two")));
  ways.fill(500);
  const std::string source =
      R"(<source name="s" connection="db" table="s" incremental="at" lookback="2m"/>)";
  ways.set_transform(source);
  ways.write(
      "transforms/u.xml",
      "<transform>" + source +
          R"(<select>SELECT id, at FROM s</select><table connection="db" mode="append"/></transform>)");
  CHECK(ways.load(1) == "500 0 0 0 0");
  ways.db.execute(
      {"DELETE FROM s WHERE id = 7", "UPDATE s SET n = 1, at = '2025-02-01' WHERE id = 8"});
  CHECK(ways.load(2) == "0 1 0 1 498");
  CHECK(ways.reads("plan") == "1");
  CHECK(ways.load(3, {"--full"}) == "0 0 0 0 499");
  CHECK(ways.db.value("SELECT count(*) AS n FROM u") == "501");
}

TEST_CASE("a join of incremental sources, --full and erase", "[incremental]") {
  const Ways ways(System::Sqlite);
  ways.db.execute({"CREATE TABLE c (id INTEGER PRIMARY KEY, name TEXT, a INT, at TEXT)",
                   "CREATE TABLE a (id INT, street TEXT)",
                   "INSERT INTO c VALUES (1, 'Secret', 1, '2025-01-01T00:00:00Z'), (2, 'Bo', 2, "
                   "'2025-01-02'), (3, 'Cy', 2, '2025-03-01 10:00')",
                   "INSERT INTO a VALUES (1, 'Elm'), (2, 'Oak')"});
  const auto define = [&](const std::string& of_a) {
    ways.set_transform(fmt::format(R"(<source name="c" connection="db" table="c" incremental="at"/>
      <source name="a" connection="db" table="a" {}/>
      <select>SELECT c.id, name, street FROM c JOIN a ON a.id = c.a</select>)",
                                   of_a));
  };
  define(R"(incremental="id")");
  CHECK_THAT(ways.refused_load(1), Contains("table 'a' has no primary key"));
  define(R"(incremental="stret")");
  CHECK_THAT(ways.refused_load(1), Contains("did you mean 'street'"));
  define(R"(lookback="1h")");
  CHECK_THAT(ways.refused_load(1, 2), Contains("'lookback' needs 'incremental'"));
  define(R"(incremental="*")");
  CHECK(ways.load(1) == "3 0 0 0 0");
  CHECK(ways.reads("plan") == "1 0");
  ways.db.execute(
      {"UPDATE a SET street = 'Ash' WHERE id = 1", "UPDATE c SET name = 'Bob' WHERE id = 2"});
  CHECK(ways.load(2) == "0 1 0 0 2");
  const Outcome full = ways.run({"load", "--full", "--json", "--at", january(3)});
  CHECK(counts_in(full.out) == "0 1 0 0 2");
  CHECK_THAT(full.err,
             Contains("1 row of table 'c' changed while 'at' did not") && Contains("id = '2'"));
  CHECK(ways.load(4) == "0 0 0 0 3");

  const auto is_kept = [&] {
    return std::ranges::any_of(ways.kept_files(), [](const fs::path& file) {
      return contains(read_file(file), "Secret");
    });
  };
  CHECK(is_kept());
  ways.succeed({"erase", "t", "1"});
  CHECK_FALSE(is_kept());
}

TEST_CASE("small numbers hash apart, and a batch number is always read again", "[incremental]") {
  const DimensionProject project(System::MariaDb);
  project.db.execute(
      {"CREATE TABLE s (id INT PRIMARY KEY)", "INSERT INTO s VALUES (1), (10), (20)"});
  project.set_transform(R"(<source name="s" connection="db" table="s" incremental="*"/>)");
  project.load(1);
  project.db.execute({"UPDATE s SET id = 3 WHERE id = 1"});
  CHECK(project.load(2) == "1 0 0 1 2");

  const Schema columns = {{"id", Type::integer(32)}};
  const ChangeColumn batch(project.db.session(), project.db.connection(),
                           {.table = "s", .incremental = "id", .lookback = 1}, columns, 0);
  CHECK(batch.since(20, 30 * kDay) == "`id` >= 19");
}

}  // namespace dimsmith::test
