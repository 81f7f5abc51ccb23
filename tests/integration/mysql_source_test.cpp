#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "base/error.h"
#include "data/row_cursor.h"
#include "support/dimension_project.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;

struct Sample {
  std::string type;
  std::string literal;
  std::string stored_type;  ///< Without an integer's display width.
  std::string text;
};

void check_every_type(System system) {
  const bool is_mariadb = system == System::MariaDb;
  std::vector<Sample> samples = {
      {"TINYINT", "-128", "tinyint", "-128"},
      {"TINYINT UNSIGNED", "255", "tinyint unsigned", "255"},
      {"BOOLEAN", "2", "tinyint", "2"},
      {"SMALLINT", "-32768", "smallint", "-32768"},
      {"MEDIUMINT UNSIGNED", "16777215", "int unsigned", "16777215"},
      {"INT(6) ZEROFILL", "42", "int unsigned", "42"},
      {"BIGINT", "-9223372036854775808", "bigint", "-9223372036854775808"},
      {"BIGINT UNSIGNED", "18446744073709551615", "bigint unsigned", "18446744073709551615"},
      {"DECIMAL(5,2) UNSIGNED", "999.9", "decimal(5,2)", "999.90"},
      {"DECIMAL(65,30)", "-1.000000000000000000000000000001", "decimal(65,30)",
       "-1.000000000000000000000000000001"},
      {"FLOAT", "16777216.5e-7", "float", "1.677721619606018"},
      {"DOUBLE", "1.7976931348623157e308", "double", "1.7976931348623157e+308"},
      {"DOUBLE(8,2)", "0.1", "double", "0.1"},
      {"BIT(1)", "1", "tinyint unsigned", "1"},
      {"BIT(64)", "0xFFFFFFFFFFFFFFFF", "bigint unsigned", "18446744073709551615"},
      {"DATE", "'1000-01-01'", "date", "1000-01-01"},
      {"DATETIME", "'9999-12-31 23:59:59'", "datetime", "9999-12-31 23:59:59"},
      {"DATETIME(6)", "'1969-12-31 23:59:59.000001'", "datetime(6)", "1969-12-31 23:59:59.000001"},
      {"TIMESTAMP(3) NULL", "'2038-01-19 03:14:07.5'", "datetime(3)", "2038-01-19 03:14:07.500000"},
      {"TIME", "'-838:59:59'", "varchar(10)", "-838:59:59"},
      {"YEAR", "2155", "smallint unsigned", "2155"},
      {"CHAR(3)", "'ab'", "varchar(3)", "ab"},
      {"VARCHAR(20) CHARACTER SET latin1", "'é '", "varchar(20)", "é "},
      {"VARCHAR(5) COLLATE utf8mb4_bin", "'😀😀😀😀😀'", "varchar(5)", "😀😀😀😀😀"},
      {"TINYTEXT", "''", "varchar(255)", ""},
      {"TEXT", "'a\\tb\\\\'", "text", "a\tb\\"},
      {"MEDIUMTEXT", "'m'", "mediumtext", "m"},
      {"LONGTEXT", "'l'", "longtext", "l"},
      {"BINARY(2)", "0xFF", "varbinary(2)", std::string("\xFF\0", 2)},
      {"VARBINARY(9)", "0x00C3", "varbinary(9)", std::string("\0\xC3", 2)},
      {"BLOB", "0x80", "blob", "\x80"},
      {"LONGBLOB", "0x81", "longblob", "\x81"},
      {"ENUM('s','large')", "'large'", "varchar(5)", "large"},
      {"SET('a','b')", "'b,a'", "varchar(3)", "a,b"},
      {"JSON", R"('{"a": "é"}')", "longtext", R"({"a": "é"})"},
      {"POINT", "POINT(0, 0)", "longblob", std::string("\0\0\0\0\1\1", 6) + std::string(19, '\0')},
  };
  if (is_mariadb) {
    samples.push_back({"INET6", "'::1'", "varchar(39)", "::1"});
  } else {
    samples.push_back(
        {"VECTOR(1)", "STRING_TO_VECTOR('[2]')", "varbinary(4)", std::string("\0\0\0\x40", 4)});
  }
  DimensionProject project(system);
  Strings columns;
  for (const Sample& sample : samples)
    columns.push_back(fmt::format("c{} {}", columns.size(), sample.type));
  project.db.execute(
      {fmt::format("CREATE TABLE s (id INT, {})", join(columns)), "INSERT INTO s (id) VALUES (2)",
       fmt::format("INSERT INTO s VALUES (1, {})",
                   join(spell_each(samples, [](const Sample& each) { return each.literal; })))});
  project.set_table_source();
  CHECK(project.load(1) == "2 0 0 0 0");

  const std::vector<TextRow> rows = project.db.rows("SELECT * FROM d ORDER BY id");
  const Strings types = project.db.lines(
      "SELECT REGEXP_REPLACE(COLUMN_TYPE, 'int[(][0-9]+[)]', 'int') AS type FROM "
      "information_schema.COLUMNS "
      "WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = 'd' ORDER BY ORDINAL_POSITION");
  constexpr size_t kFirst = 5;
  for (size_t i = 0; i < samples.size(); ++i) {
    INFO(samples[i].type);
    CHECK(types.at(kFirst + i) == samples[i].stored_type);
    CHECK(rows.at(0).at(kFirst + i).value_or("NULL") == samples[i].text);
    CHECK_FALSE(rows.at(1).at(kFirst + i).has_value());
  }
  CHECK(project.load(2) == "0 0 0 0 2");
  fs::remove_all(project.path(".dimsmith"));
  CHECK(project.load(3) == "0 0 0 0 2");
  project.db.execute({"UPDATE s SET id = 3 - id"});
  CHECK(project.load(4) == "0 2 0 0 0");
}

}  // namespace

TEST_CASE("every MariaDB column type keeps its value and its type", "[mysql]") {
  check_every_type(System::MariaDb);
}

TEST_CASE("every MySQL 9 column type keeps its value and its type", "[mysql][mysql9]") {
  check_every_type(System::Mysql9);
}

TEST_CASE("a column keeps its source's type through joins, CTEs and unions", "[mysql]") {
  DimensionProject project(System::MariaDb);
  project.db.execute({"CREATE TABLE a (id INT, Name VARCHAR(7), pic BLOB, unused DATE NOT NULL)",
                      "CREATE TABLE b (id INT, name VARCHAR(9))", "SET sql_mode = ''",
                      "INSERT INTO a VALUES (1, 'x', 0xFF, '0000-00-00')",
                      "INSERT INTO b VALUES (1, 'y')"});
  project.set_transform(
      R"(<source name="a" connection="db" table="a"/><source name="b" connection="db" table="b"/>
    <select>WITH u AS (SELECT id, name FROM a UNION ALL SELECT id + 1, name FROM b)
      SELECT a.id, a.name, u.name AS `u.name`, upper(b.name) AS loud, ifNull(a.pic, '') AS pic
      FROM a JOIN b ON b.id = a.id LEFT JOIN u ON u.id = a.id</select>)");
  project.load(1);
  CHECK(project.db.lines(
            "SELECT COLUMN_NAME, COLUMN_TYPE FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = "
            "DATABASE() AND TABLE_NAME = 'd' AND ORDINAL_POSITION > 4 ORDER BY ORDINAL_POSITION") ==
        Strings{"id|int(11)", "name|varchar(7)", "u.name|varchar(9)", "loud|longtext",
                "pic|longblob"});
}

TEST_CASE("a zero date becomes NULL where that is allowed, and is refused elsewhere", "[mysql]") {
  DimensionProject project(System::MariaDb);
  project.db.execute({"SET sql_mode = ''",
                      "CREATE TABLE s (id INT, lax DATETIME, strict DATE NOT NULL)",
                      "INSERT INTO s VALUES (1, '0000-00-00', '0000-00-00')"});
  project.set_table_source();
  CHECK_THAT(project.refused_load(1),
             Contains("source 's'") && Contains("column 'strict' holds '0000-00-00'"));
  project.set_transform(R"xml(<source name="s" connection="db" table="s">
    <column name="strict" type="Nullable(Date32)"/></source>)xml");
  project.load(1);
  CHECK(project.versions("id, lax, strict") == Strings{"1|NULL|NULL|1|first|open"});
  project.db.execute({"UPDATE s SET lax = '2020-00-00'"});
  CHECK_THAT(project.refused_load(2), Contains("column 'lax' holds '2020-00-00 00:00:00'"));
}

TEST_CASE("a connection's zone applies to DATETIME and not to TIMESTAMP", "[mysql]") {
  DimensionProject project(System::MariaDb, R"(timezone="Europe/Berlin")");
  project.environment["TZ"] = "CET-1CEST";
  project.db.execute({"CREATE TABLE s (id INT, local DATETIME, instant TIMESTAMP NULL)",
                      "INSERT INTO s VALUES (1, '2025-10-26 02:30:00', '2025-10-26 02:30:00'), "
                      "(2, '9999-12-31 23:59:59', NULL)"});
  project.set_table_source();
  project.load(1);
  CHECK(project.versions("id, local, instant") ==
        Strings{"1|2025-10-26 00:30:00|2025-10-26 02:30:00|1|first|open",
                "2|9999-12-31 23:59:59|NULL|1|first|open"});
}

TEST_CASE("columns, where, query, variables and declared types shape a source", "[mysql]") {
  DimensionProject project(System::MariaDb);
  project.db.execute({"CREATE TABLE s (id INT, tag VARCHAR(9), n VARCHAR(9), secret INT)",
                      R"(INSERT INTO s VALUES (1, 'it''s\\', '07', 1), (2, 'b', '300', 2))"});
  project.environment["TAG"] = "it's\\";
  project.set_transform(
      R"(<source name="s" connection="db" table="s" columns="id, n" where="tag = ${TAG} -- x">
                             <column name="n" type="UInt8"/></source>)");
  project.load(1);
  CHECK(project.db.lines("SELECT * FROM d") ==
        Strings{"1|1|1900-01-01 00:00:00|2199-12-31 23:59:59|1|7"});
  project.set_transform(R"(<source name="s" connection="db" query="SELECT id, n FROM s;">
                             <column name="n" type="UInt8"/></source>)");
  CHECK_THAT(project.refused_load(2), Contains("column 'n' holds '300', which UInt8 cannot hold"));
}

TEST_CASE("all tables of a connection are read as of one moment", "[mysql]") {
  DimensionProject project(System::MariaDb);
  project.db.execute({"CREATE TABLE a (id INT)", "CREATE TABLE b (id INT, v INT)",
                      "INSERT INTO a VALUES (1)", "INSERT INTO b VALUES (1, 10)",
                      "DO GET_LOCK(DATABASE(), 0)"});
  project.set_transform(
      R"x(<source name="a" connection="db" table="a" where="GET_LOCK(DATABASE(), 60 + id)"/>
    <source name="b" connection="db" table="b"/><select>SELECT id, v FROM a JOIN b USING id</select>)x");
  const auto load = project.start({"load"});
  wait_until("the first read to wait", [&] {
    return project.db.value(
               "SELECT count(*) FROM information_schema.PROCESSLIST "
               "WHERE STATE = 'User lock' AND DB = DATABASE()") == "1";
  });
  project.db.execute({"UPDATE b SET v = 20", "DO RELEASE_LOCK(DATABASE())"});
  CHECK(load->wait().exit_code == 0);
  CHECK(project.db.value("SELECT v FROM d") == "10");
}

TEST_CASE("an error in mid-result never looks like the end of the rows", "[mysql]") {
  const TestDatabase db(System::MariaDb);
  db.execute({"CREATE TABLE s AS SELECT seq AS id FROM seq_1_to_50000"});
  const auto rows = db.session().read({{"id", Type::integer(64)}},
                                      "s WHERE id < 40000 OR (SELECT id UNION ALL SELECT 1)", {});
  CHECK_THROWS_WITH(read_as_text(*rows), Contains("more than 1 row"));
}

TEST_CASE("a table that cannot roll back is no target", "[mysql]") {
  DimensionProject project(System::MariaDb);
  project.db.execute(
      {"CREATE TABLE d (tk INT, version INT, time_start DATETIME, time_end DATETIME, id INT) "
       "ENGINE=MyISAM"});
  project.set_select("SELECT 1 AS id");
  CHECK_THAT(project.refused_load(1), Contains("'d' is MyISAM"));
}

TEST_CASE("a table wider than a MySQL row, and longer than a batch, loads", "[mysql]") {
  DimensionProject project(System::MariaDb);
  Strings columns;
  for (int i = 0; i < 150; ++i)
    columns.push_back(fmt::format("c{} VARCHAR({}) DEFAULT 'x'", i, i < 60 ? 300 : 60));
  project.db.execute({fmt::format("CREATE TABLE s (id INT, {}) CHARSET latin1", join(columns)),
                      "INSERT INTO s (id) SELECT seq FROM seq_1_to_20000"});
  project.set_table_source();
  CHECK(project.load(1) == "20000 0 0 0 0");
  CHECK(project.db.value("SELECT count(DISTINCT id), min(tk), max(tk), min(c99) FROM d") ==
        "20000|1|20000|x");
  CHECK(project.db.value(
            "SELECT count(*) FROM information_schema.STATISTICS WHERE TABLE_SCHEMA = DATABASE() "
            "AND TABLE_NAME = 'd' AND COLUMN_NAME = 'id'") == "1");
}

}  // namespace dimsmith::test
