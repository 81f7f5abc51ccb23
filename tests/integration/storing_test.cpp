// Loads into tables that another tool made, with values="convert" and its kin.

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "support/dimension_project.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;

/// `rows` is what VALUES takes; its columns are `columns`.
void set_upsert(const DimensionProject& project, const std::string& attributes,
                const std::string& columns, const std::string& rows) {
  project.write("transforms/t.xml",
                fmt::format(R"(<transform><select>SELECT * FROM values('{}', {})</select>
                  <table connection="db" name="d" mode="upsert" {}/></transform>)",
                            columns, rows, attributes));
}

}  // namespace

TEST_CASE("an upsert numbers new keys, and leaves alone what it need not write", "[storing]") {
  const DimensionProject project(GENERATE(values(kTargetSystems)));
  INFO(project.db.system_name());
  const std::string attributes =
      R"(key="a, b" technical-key="id" insert-only="first" empty="null" values="convert")";
  const std::string columns = "a Int32, b String, first Int32, last Int32";
  set_upsert(project, attributes, columns, "(2, '', 1, 1), (1, 'x', 1, 1)");
  project.write("transforms/later.xml", R"(<transform><source name="t" transform="t"/>
    <select>SELECT max(id) AS id FROM t</select><table connection="db"/></transform>)");
  project.succeed({"plan"});
  CHECK(project.load(1) == "2 0 0 0 0");
  set_upsert(project, attributes, columns, "(2, '', 5, 1), (1, 'x', 5, 5), (0, '', 5, 5)");
  CHECK(project.load(2) == "1 0 1 0 1");
  CHECK(project.load(3) == "0 0 0 0 3");
  CHECK(project.db.lines("SELECT id, a, b, `first`, `last` FROM d ORDER BY id") ==
        Strings{"1|1|x|1|5", "2|2|NULL|1|1", "3|0|NULL|5|5"});
  CHECK(project.db.value("SELECT id FROM later") == "3");

  set_upsert(project, attributes, columns, "(2, '', 1, 1), (2, '', 1, 2)");
  CHECK_THAT(project.refused_load(4), Contains("duplicate key"));
}

TEST_CASE("converted values follow the table's collation, engine, zone and counter", "[storing]") {
  const System system = GENERATE(System::MariaDb, System::Postgres);
  const bool is_mysql = system == System::MariaDb;
  const DimensionProject project(system, R"(timezone="Asia/Tokyo")");
  INFO(project.db.system_name());
  project.db.execute({fmt::format(
      "CREATE TABLE d (tk {0} PRIMARY KEY, version INT, time_start {1}, time_end {1}, "
      "id VARCHAR(9), day DATE, seen {1}, code CHAR(4), flag CHAR(1), edited {1}){2}",
      is_mysql ? "INT AUTO_INCREMENT" : "SERIAL", is_mysql ? "DATETIME" : "TIMESTAMP(0)",
      is_mysql ? " ENGINE=MyISAM COLLATE=utf8mb4_general_ci" : "")});
  const auto give = [&](const std::string& id, const std::string& code) {
    project.set_select(
        fmt::format("SELECT '{}' AS id, toDateTime64('2020-01-01 20:00:00.7', 3) AS day, "
                    "day AS seen, '{}' AS code",
                    id, code),
        R"(key="id" values="convert" deletes="keep" current="flag" updated-at="edited"
           unknown-row="true" unknown-key="1")");
  };
  const std::string all = "SELECT tk, id, day, seen, rtrim(code), flag, edited FROM d ORDER BY tk";
  const std::string times =
      is_mysql ? "2020-01-02|2020-01-02 05:00:00" : "2020-01-02|2020-01-02 05:00:01";
  give("Zoë", "a ");
  project.succeed({"plan"});
  CHECK(project.load(1) == "1 0 0 0 0");
  CHECK(project.load(2) == "0 0 0 0 1");
  const Strings first = {"1|NULL|NULL|NULL|NULL|NULL|NULL", "2|Zoë|" + times + "|a|Y|NULL"};
  CHECK(project.db.lines(all) == first);

  give("zoe ", "b");
  CHECK(project.load(3) == (is_mysql ? "0 1 0 0 0" : "1 0 0 0 0"));
  if (is_mysql) {
    CHECK(project.db.lines(all) == Strings{first[0], "2|Zoë|" + times + "|a|N|2026-01-03 09:00:00",
                                           "3|Zoë|" + times + "|b|Y|NULL"});
  }
  project.succeed({"undo", "t"});
  CHECK(project.db.lines(all) == first);
  project.db.execute({"INSERT INTO d (version) VALUES (9)"});
  CHECK(project.db.value("SELECT tk FROM d WHERE version = 9") == "4");
}

TEST_CASE("converted values are those that the database's own INSERT stores", "[storing]") {
  const System system = GENERATE(System::MariaDb, System::Mysql9, System::Postgres);
  const DimensionProject project(system, R"(timezone="America/Lima")");
  INFO(project.db.system_name());
  // The source's type, a value, and the target's type.
  std::vector<Strings> pairs = {{"DECIMAL(9,3)", "-2.345", "DECIMAL(5,2)"},
                                {"DECIMAL(9,3)", "2.5", "INT"},
                                {"DECIMAL(9,3)", "2.5", "VARCHAR(9)"},
                                {"DECIMAL(9,3)", "0.1", "DOUBLE PRECISION"},
                                {"DECIMAL(9,3)", "0.1", "FLOAT4"},
                                {"DOUBLE PRECISION", "0.1234567890123", "FLOAT4"},
                                {"DOUBLE PRECISION", "19.995", "DECIMAL(5,2)"},
                                {"DOUBLE PRECISION", "1e-7", "DECIMAL(5,2)"},
                                {"DOUBLE PRECISION", "1.25", "TEXT"},
                                {"DOUBLE PRECISION", "1.25", "NUMERIC"},
                                {"BIGINT", "7", "DOUBLE PRECISION"},
                                {"BIGINT", "7", "CHAR(3)"},
                                {"INT", "NULL", "TEXT"},
                                {"VARCHAR(9)", "'a  '", "CHAR(5)"},
                                {"CHAR(5)", "'a'", "VARCHAR(9)"},

                                {"DATE", "'1955-03-07'", "DATETIME(0)"},
                                {"DATE", "'1955-03-07'", "TEXT"},
                                {"DATETIME(3)", "'2020-01-31 23:59:59.7'", "DATETIME(0)"},
                                {"DATETIME(0)", "'2020-01-31 23:00:00'", "DATE"},
                                {"DATETIME(0)", "'1850-01-31 23:00:00'", "DATE"},
                                {"DATETIME(0)", "'2020-01-31 23:00:00'", "TEXT"}};
  if (system == System::Postgres) pairs.push_back({"VARCHAR(9)", "'a    '", "VARCHAR(3)"});
  if (system != System::Postgres) {
    pairs.insert(pairs.end(), {{"TEXT", "' 12.5'", "INT"},
                               {"TEXT", "'1e2'", "DOUBLE"},
                               {"DOUBLE", "1.256", "DOUBLE(9,2)"},
                               {"TEXT", "'2020/01/31 10:00:00'", "DATETIME"},
                               {"TEXT", "'2020-01-31 10:00:00'", "DATE"}});
  }
  const auto listed = [&](size_t part) {
    Strings items;
    for (const Strings& pair : pairs)
      items.push_back(part == 1 ? pair[1] : fmt::format("c{} {}", items.size(), pair[part]));
    return replace_all(join(items), "DATETIME",
                       system != System::Postgres ? "DATETIME" : "TIMESTAMP");
  };
  project.db.execute(
      {"CREATE TABLE s (id INT, " + listed(0) + ")", "INSERT INTO s VALUES (1, " + listed(1) + ")",
       "CREATE TABLE d (tk INT, version INT, time_start DATE, time_end DATE, id INT, " + listed(2) +
           ")",
       "INSERT INTO d SELECT 1, 1, '1900-01-01', '2199-12-31', s.* FROM s"});
  project.set_table_source(R"(key="id" values="convert")");
  INFO(project.succeed({"plan"}));
  CHECK(project.load(1) == "0 0 0 0 1");
  project.db.execute({"UPDATE s SET id = 2"});
  CHECK(project.load(2, {"--allow-deletes"}) == "1 0 0 1 0");
  CHECK(project.load(3) == "0 0 0 0 1");
}

TEST_CASE("readers of another tool's table get its open versions, and no overlaps", "[storing]") {
  const DimensionProject project(System::Sqlite);
  project.db.execute(
      {"CREATE TABLE d (tk INT, version INT, time_start DATETIME, time_end DATETIME, id INT, a "
       "TEXT)",
       "INSERT INTO d VALUES (1, 1, '1900-01-01 00:00:00', '2020-01-01 00:00:07', 1, 'old'), "
       "(2, 2, '2020-01-01 00:00:00', '2099-12-31 23:59:59.999', 1, 'new')"});
  const std::string attributes =
      R"(key="id" values="convert" deletes="keep" open-end="2099-12-31")";
  project.set_select("SELECT 1 AS id, 'new' AS a", attributes);
  project.write("dictionaries/now.xml", R"(<dictionary from="t"/>)");
  project.write("dictionaries/past.xml", R"(<dictionary from="t" rows="history"/>)");
  CHECK(counts_in(project.succeed({"run", "--json"})) == "0 0 0 0 1");
  CHECK(project.succeed({"sql",
                         "SELECT dictGet('now', 'a', 1), arrayMap(t -> dictGet('past', 'a', 1, "
                         "toDateTime64(t, 6)), ['2019-12-31 23:59:59', '2020-01-01 00:00:00'])"}) ==
        "new\t['old','new']\n");
}

TEST_CASE("loads that share a dimension lose no change", "[storing]") {
  const DimensionProject project(System::Sqlite);
  const auto set_rival = [&](const std::string& select, const std::string& attributes) {
    project.write("transforms/rival.xml",
                  fmt::format(R"(<transform><select>{}</select><dimension connection="db" table="d"
                    key="id" values="convert" {}/></transform>)",
                              select, attributes));
  };
  const std::string attributes = R"(key="id" values="convert" deletes="keep")";
  project.set_select("SELECT 1 AS id, 'old' AS a", attributes);
  set_rival("SELECT 2 AS id", R"(deletes="keep")");
  project.load(1, {"t"});
  CHECK(project.load(2, {"rival"}) == "1 0 0 0 0");
  project.set_select("SELECT 1 AS id, 'new' AS a", attributes);
  CHECK(project.load(3, {"t"}) == "0 1 0 0 0");
  CHECK(project.versions("id, a") ==
        Strings{"1|old|1|first|03", "1|new|2|03|open", "2|NULL|1|first|open"});

  set_rival("SELECT 2 AS id, now() AS at", R"(input="changes" effective="at")");
  CHECK_THAT(project.fail_with(1, {"load", "rival"}),
             Contains("transform 't' keeps the history of column 'a'"));
}

}  // namespace dimsmith::test
