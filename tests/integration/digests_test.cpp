// A large table's load hashes source rows before the joins, and computes only the rows that differ.

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "support/engine.h"
#include "support/test_database.h"
#include "transform/dimension_load.h"
#include "transform/select.h"

namespace dimsmith::test {
namespace {

/// A few values change from day to day, and some rows come and go.
std::string source_on(int day, const std::string& columns) {
  return fmt::format(
      "WITH (salt -> cityHash64(number, salt, intDiv({} + cityHash64(number, salt) % 9, 9))) AS v "
      "SELECT toInt32(number) AS id, {} FROM numbers(60) WHERE v(0) % 5 > 0",
      day, columns);
}

struct TwoWays {
  explicit TwoWays(const std::string& select, System system = System::Sqlite) : db(system) {
    transform.select = {{{select}}, "t.xml:1"};
  }

  /// Gives the counts and the table.
  Strings load(int day, const std::string& table, int64_t large_table) {
    Select::Inputs inputs;
    std::map<std::string, Schema> columns;
    for (const auto& [name, values] :
         {std::pair("c",
                    "toInt32(v(1) % 70) AS home, ['bob', 'Bob', '', NULL][1 + v(2) % 4] AS name, "
                    "[0, -0., nan, 1.5][1 + v(3) % 4] AS score"),
          std::pair("a",
                    "['x', '', NULL][1 + v(4) % 3] AS street, nullIf(toInt32(v(5) % 3), 1) AS zip, "
                    "range(v(6) % 2) AS tags")}) {
      const Table rows = engine->materialize(source_on(day, values));
      inputs[name] = {columns[name] = rows.schema, "SELECT * FROM " + rows.from, rows};
    }
    transform.dimension = {.table = table, .key = {"id"}, .max_deletes_percent = 100};
    Select select(*engine, transform, columns, [&] { return inputs; });
    carriers = join(select.carriers(), ",");
    DimensionLoad load(*engine, transform, db.connection(), select,
                       {.time = midnight(2024, 1, 1 + day),
                        .state_folder = state.path(),
                        .large_table = large_table});
    load.plan();
    load.commit([] {});
    const Counts& counts = load.changes().counts;
    Strings lines = db.lines("SELECT * FROM " + table + " ORDER BY tk");
    lines.push_back(fmt::format("{} {} {} {} {}", counts.read, counts.inserted, counts.versioned,
                                counts.closed, counts.unchanged));
    return lines;
  }

  std::unique_ptr<Engine> engine = new_engine();
  TestDatabase db;
  ScratchFolder state{fs::temp_directory_path()};
  Transform transform{.name = "t"};
  std::string carriers;
};

}  // namespace

TEST_CASE("digests find the same changes as whole rows", "[digests]") {
  const auto [select, carriers] = GENERATE(table<std::string, std::string>({
      {"SELECT * FROM c", "c,c,c,c"},
      {"SELECT c.id, name, score, street, zip FROM c JOIN a ON a.id = home", "c,c,c,a,a"},
      {"SELECT c.id, name, street, zip, tags FROM c LEFT JOIN a ON a.id = home", "c,c,a,a,a"},
      {"SELECT id, name, street FROM c FULL JOIN a USING id", ",c,a"},
      {"SELECT c.id, name AS n, upper(street) AS s, street, zip, zip AS again FROM c "
       "JOIN a ON a.id = home WHERE n != 'bob'",
       "c,,,,,"},
      {"SELECT c.id, name, zip FROM c JOIN a ON a.id = home AND zip > score", "c,c,"},
      {"SELECT toUInt32(if(c.id = 7, 'n/a', toString(c.id))) AS id, name FROM c WHERE c.id != 7",
       ",c"},
      {"SELECT home AS id, max(name) AS name FROM c GROUP BY home", ","},
      {"SELECT id, name FROM c WHERE name IN (SELECT name FROM c WHERE id < 2)", ","},
  }));
  CAPTURE(select);
  TwoWays ways(select);
  Strings lines;
  for (int day = 0; day < 4; ++day) {
    if (day == 3) fs::remove_all(ways.state.path() / "cache");
    lines = ways.load(day, "whole", INT64_MAX);
    REQUIRE(ways.load(day, "digested", 0) == lines);
  }
  CHECK(ways.carriers == carriers);
  CHECK(ways.db.value("SELECT max(version) FROM digested") != "1");
}

TEST_CASE("a table that is mostly history gets an index on its end", "[digests]") {
  TwoWays ways("SELECT id, rand64() AS token FROM c WHERE id < 20", System::MariaDb);
  const auto indexes = [&] {
    return ways.db.value(
        "SELECT count(*) FROM information_schema.STATISTICS WHERE TABLE_SCHEMA = DATABASE() AND "
        "COLUMN_NAME = 'time_end' AND SEQ_IN_INDEX = 1");
  };
  for (int day = 0; day < 12; ++day) {
    ways.load(day, "d", 0);
    if (day == 3) CHECK(indexes() == "0");
  }
  CHECK(indexes() == "1");
}

TEST_CASE("a SELECT that differs from run to run is loaded from one run", "[digests]") {
  TwoWays ways("SELECT id, rand64() AS token FROM c WHERE rand() % 2 = 0");
  ways.load(0, "d", 0);
  const std::string read = split(ways.load(1, "d", 0).back(), ' ').front();
  CHECK(ways.db.value("SELECT count(*) FROM d WHERE time_end > '2199-01-01'") == read);
}

}  // namespace dimsmith::test
