// source="direct": ClickHouse reads the table itself.

#include <catch2/catch.hpp>

#include "connectors/registry.h"
#include "support/dimension_project.h"
#include "support/engine.h"
#include "support/faulty_link.h"
#include "support/published.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;

void check_direct_dimension(System system, bool old, const std::string& schema = {}) {
  CAPTURE(system, old);
  const TestDatabase db(system);
  if (!schema.empty()) db.execute({"CREATE SCHEMA " + schema});
  Published project(old, db.xml("db", schema.empty() ? "" : "schema='" + schema + "'"));
  project.stop_serve();
  project.transform("people", R"(
    SELECT toInt32(id) AS id, assumeNotNull(name) AS name, nullIf(id, 1) AS `odd name`,
           toDecimal64('2.50', 2) AS price, toDate32('1950-02-14') AS born, id = 1 ? true : false AS flag,
           toDateTime64('1966-02-14 01:00:00.125', 3, 'UTC') AS seen, [1, 2] AS tags FROM s)",
                    R"(<dimension connection="db" table="d" key="id" unknown-row="true"/>)");
  const std::string replica = system != System::ClickHouse
                                  ? ""
                                  : fmt::format(R"(<replica host="127.0.0.1" port="{}"/>)",
                                                ClickHouseServer::recent().tcp_port());
  project.write(
      "dictionaries/people.xml",
      fmt::format(R"(<dictionary name="{}" from="people" source="direct">{}</dictionary>)",
                  project.name, replica));
  const std::string direct = R"(from="people" source="direct" )";
  const std::string history = project.define("history", direct + R"(rows="history")", replica);
  const std::string versions = project.define("versions", direct + R"(rows="versions")", replica);
  const std::string some = project.define(
      "some", direct + R"(where="name != ${SKIP:-O'Neil}" layout="cache")",
      replica + R"xml(<attribute name="loud" expression="upper(name)" default="?"/>)xml");
  project.set_rows("1,Ann\n2,Bob\n3,O'Neil\n");
  project.run_status({"--at", january(1)});
  project.set_rows("1,Änn\n3,O'Neil\n");
  CHECK(project.run_status({"--at", january(2)}) == "reloaded");

  const auto answers = [&](const std::string& dictionary, const std::string& attribute,
                           const std::string& type = "String") {
    return project.answers(project.lookup(dictionary, attribute, "toUInt64(x)", type), "1, 2, 3");
  };
  CHECK(answers(project.name, "name") == R"(Änn||O\'Neil)");
  CHECK(answers(project.name, "odd name", "Int32") == (old ? "0|0|3" : "\\N|\\N|3"));
  CHECK(project.get("price", "toUInt64(1)") == (old ? "2.50" : "2.5"));
  CHECK(project.get("born", "toUInt64(1)") == "1950-02-14");
  CHECK(project.get("flag", "toUInt64(1)", "UInt8") == (old ? "1" : "true"));
  CHECK_THAT(project.get("seen", "toUInt64(1)"), Catch::Matches(R"(1966-02-14 01:00:00\.1250*)"));
  CHECK(project.get("tags", "toUInt64(1)") == "[1,2]");
  CHECK(answers(versions, "name") == R"(Ann|Bob|O\'Neil)");
  CHECK_THAT(answers(some, "loud"), Catch::EndsWith("NN|?|?"));
  const int64_t change = parse_time(january(2)).value() / kSecond;
  const std::string seconds = fmt::format("0, {}, {}, 4294967295", change - 1, change);
  CHECK(project.answers(project.lookup(history, "name", "toUInt64(1), toDateTime(x)"), seconds) ==
        "Ann|Ann|Änn|Änn");
  CHECK(project.answers(project.lookup(history, "name", "toUInt64(2), toDateTime(x)"), seconds) ==
        "Bob|Bob||");
  if (!old) {
    CHECK(project.answers(project.lookup(history, "name", "3, toDateTime64(x, 0, 'UTC')"),
                          "'1900-01-01', '2199-12-31 23:59:58', '2199-12-31 23:59:59'") ==
          R"(O\'Neil|O\'Neil|)");
  }
  CHECK_THAT(project.succeed({"publish"}), !Contains("reloaded"));
  project.succeed({"status"});
  CHECK_THAT(project.succeed({"plan", "--verbose"}), !Contains(db.connection().password));
  CHECK_THAT(project.read("published/dictionaries/" + project.name + "/manifest.json"),
             !Contains(db.connection().password));
}

}  // namespace

TEST_CASE("ClickHouse reads a dimension from MariaDB", "[dictionary][direct]") {
  check_direct_dimension(System::MariaDb, GENERATE(true, false));
}

TEST_CASE("ClickHouse reads a dimension from MySQL 9", "[dictionary][direct][mysql9]") {
  check_direct_dimension(System::Mysql9, false);
}

TEST_CASE("ClickHouse reads a dimension from PostgreSQL", "[dictionary][direct]") {
  check_direct_dimension(System::Postgres, false, "dims");
}

TEST_CASE("ClickHouse reads a dimension from ClickHouse", "[dictionary][direct]") {
  check_direct_dimension(System::ClickHouse, false);
}

TEST_CASE("a direct source gives the values that serve would", "[dictionary][direct]") {
  const auto [system, old] =
      GENERATE(std::pair(System::MariaDb, true), std::pair(System::MariaDb, false),
               std::pair(System::Postgres, false));
  const TestDatabase db(system);
  const bool mysql = system == System::MariaDb;
  db.execute({fmt::format("CREATE TABLE t (k VARCHAR(9) NOT NULL, f {}, d DOUBLE PRECISION, c "
                          "CHAR(4), bits BIT(3), b {}, own {})",
                          mysql ? "FLOAT" : "REAL", mysql ? "BLOB" : "BYTEA",
                          mysql ? "TEXT CHARSET latin1" : "TEXT[]"),
              fmt::format("INSERT INTO t VALUES ({}, 1234567.9, 0.1234567890123456, 'ab', B'101', "
                          "{}, {}), ('other', 0, 0, '', B'000', '', NULL)",
                          db.session().text("😀\\'"), mysql ? "x'ff00'" : "''",
                          mysql ? "'é'" : "'{é,b}'")});
  Published project(old, db.xml("db"));
  project.environment["KEY"] = "😀\\'";
  const std::string table = R"(connection="db" table="t" key="k" where="k = ${KEY}" )";
  const std::string served = project.define("served", table);
  const std::string direct = project.define("direct", table + R"(source="direct")");
  if (!mysql) {
    CHECK_THAT(project.refused(), Contains("the bytea column 'b' as hex"));
    project.define("direct", table + R"(source="direct" exclude="b")");
  }
  project.run_status();
  CHECK(project.live("element_count", "_direct") == "1");
  const auto row_of = [&](const std::string& dictionary) {
    const auto value = [&](const std::string& attribute, const std::string& type = "String") {
      return project.lookup(dictionary, attribute, "tuple(x)", type);
    };
    return project.answers(
        join({value("f", "Float32"), value("d", "Float64"), value("c"), value("bits", "UInt8"),
              value("own"), mysql ? "hex(" + value("b") + ")" : "0"}),
        R"('😀\\\'')");
  };
  CHECK_THAT(row_of(served), Catch::StartsWith("1234567.9\t0.1234567890123456\tab\t"));
  CHECK(row_of(direct) == row_of(served));
}

TEST_CASE("MySQL replicas are tried by priority", "[dictionary][direct]") {
  const TestDatabase db(System::MariaDb);
  db.execute({"CREATE TABLE t (id INT NOT NULL, name TEXT NOT NULL, at TIMESTAMP NULL)",
              "INSERT INTO t VALUES (1, 'Ann', FROM_UNIXTIME(1000000000)), (2, 'Bob', NULL)"});
  const FaultyLink near(db.connection());
  const FaultyLink far(db.connection());
  const Published project(GENERATE(true, false), db.xml("db"));
  const auto replica = [](int port, int priority) {
    return fmt::format(R"(<replica host="127.0.0.1" port="{}" priority="{}"/>)", port, priority);
  };
  const std::string table = R"(connection="db" table="t" key="id" source="direct")";
  const std::string mirror =
      project.define("mirror", table,
                     replica(far.connection().port, 3) + replica(free_port(), 1) +
                         replica(near.connection().port, 2));
  project.run_status();
  const auto names = [&] {
    return project.answers(project.lookup(mirror, "name", "toUInt64(x)"), "1, 2");
  };
  CHECK(names() == "Ann|Bob");
  CHECK(project.answers(project.lookup(mirror, "at", "toUInt64(x)"), "1") == "2001-09-09 01:46:40");
  CHECK(near.bytes_passed() > 0);
  CHECK(far.bytes_passed() == 0);

  db.execute({"UPDATE t SET name = 'Rob' WHERE id = 2"});
  project.run_status();
  CHECK(names() == "Ann|Rob");

  project.define("mirror", table, replica(free_port(), 1));
  CHECK_THAT(project.refused(), Contains(mirror) && !Contains(db.connection().password));
  CHECK(names() == "Ann|Rob");
}

TEST_CASE("a pushed dictionary needs no serve, and is rolled back like any other",
          "[dictionary][push]") {
  Published project(GENERATE(true, false));
  project.stop_serve();
  const auto define = [&](const std::string& attributes, const std::string& children = {}) {
    const std::string port =
        fmt::format(R"(<replica host="127.0.0.1" port="{}"/>)", project.server.tcp_port());
    project.write(
        "dictionaries/people.xml",
        fmt::format(R"(<dictionary name="{}" from="people" source="push" {}>{}{}</dictionary>)",
                    project.name, attributes, project.server.takes_xml() ? port : "", children));
  };
  const auto tables = [&] {
    return project.server.query(fmt::format(
        "SELECT count() FROM system.tables WHERE name LIKE '{}_dimsmith_rows%'", project.name));
  };
  define("");
  CHECK(project.run_status() == "reloaded");
  CHECK(project.run_status() == "unchanged");
  project.set_rows("1,Anne\n2,Bob\n");
  CHECK(project.run_status() == "reloaded");
  CHECK(project.name_of(1) == "Anne");
  project.set_select("id, name, upper(name) AS loud");
  CHECK(project.run_status() == "reloaded");
  CHECK(project.get("loud", "toUInt64(2)") == "BOB");
  CHECK(tables() == "1");
  project.succeed({"status"});

  project.set_rows("1,Zed\n2,Bob\n");
  define(R"(layout="no_such_layout")", R"(<option name="a" value="1"/>)");
  CHECK_THAT(project.refused(), !Contains("clickhouse-secret"));
  project.reload();
  CHECK(project.name_of(1) == "Anne");

  fs::remove(project.path("dictionaries/people.xml"));
  project.succeed({"publish", "--prune"});
  CHECK(tables() == "0");
}

TEST_CASE("ClickHouse reads a table of ClickHouse", "[dictionary][direct]") {
  const Published project(GENERATE(true, false));
  const std::string table = project.name + "_table";
  project.server.query(
      fmt::format("CREATE TABLE {} (id UInt32, name String, n Nullable(Int32), tags Array(String) "
                  "DEFAULT [name], at DateTime DEFAULT 1000000000) ENGINE = Memory",
                  table));
  const auto engine = new_engine();
  open_source(project.server.connection())
      ->insert(table,
               *engine->query("SELECT * FROM values('id UInt32, name String, n Nullable(Int32)', "
                              "(1, 'Ann', NULL), (2, 'Bob', 5), (3, 'Cy', 6))"),
               {});
  const std::string served =
      project.define("served", fmt::format(R"(connection="analytics" table="{}" key="id")", table));
  const std::string mirror = project.define(
      "mirror",
      fmt::format(R"(connection="analytics" table="{}" key="id" where="id != 3" source="direct")",
                  table),
      fmt::format(R"(<replica host="127.0.0.1" port="{}"/>)", project.server.tcp_port()) +
          R"(<attribute name="n" type="Int64" default="-1"/>)");
  project.run_status();
  CHECK(project.answers(project.lookup(mirror, "name", "toUInt64(x)"), "1, 2, 3") == "Ann|Bob|");
  CHECK(project.answers(project.lookup(mirror, "n", "toUInt64(x)", "Int64"), "1, 2") == "-1|5");
  for (const std::string& dictionary : {mirror, served}) {
    CHECK(project.answers(
              "toUInt32(" + project.lookup(dictionary, "at", "toUInt64(x)", "DateTime") + ")",
              "1") == "1000000000");
    CHECK_THAT(project.answers(project.lookup(dictionary, "tags", "toUInt64(x)"), "2"),
               Catch::Matches(R"(\[.{1,2}Bob.{1,2}\])"));
  }

  project.define(
      "served",
      R"xml(connection="analytics" key="id" query="SELECT number AS id, throwIf(number = 70000) AS a FROM numbers(99999)")xml");
  CHECK_THAT(project.refused(), Contains("throwIf"));
}

}  // namespace dimsmith::test
