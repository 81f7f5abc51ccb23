#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "connectors/registry.h"
#include "data/row_cursor.h"
#include "project/url.h"
#include "support/dimension_project.h"
#include "support/faulty_link.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;

std::string odbc_url(const Connection& to, const std::string& driver,
                     const std::string& password = {}) {
  if (to.scheme == "sqlite") return "odbc:Driver=SQLite3;Database=" + to.database;
  return fmt::format("odbc:Driver={{{}}};Server={};Port={};Database={};UID={};PWD={}", driver,
                     to.host, to.port, to.database, to.user,
                     password.empty() ? to.password : password);
}

std::unique_ptr<Database> open_odbc(const Connection& to, const std::string& driver) {
  return open_source(connection_from_url(odbc_url(to, driver), ".", false));
}

std::vector<TextRow> all_rows(Database& database, const std::string& from) {
  return read_as_text(*database.read(database.describe(from), from, {}));
}

Strings types_of(const Schema& columns) {
  return spell_each(columns,
                    [](const Column& column) { return column.name + " " + column.type.sql(); });
}

}  // namespace

TEST_CASE("ODBC reads PostgreSQL as the native connector does", "[odbc]") {
  const std::string driver = GENERATE("PostgreSQL Unicode", "PostgreSQL ANSI");
  CAPTURE(driver);
  const TestDatabase db(System::Postgres);
  db.execute(
      {R"(CREATE TABLE `é😀` (id bigint PRIMARY KEY, `größe` smallint NOT NULL, ok boolean, price numeric(38,10),
                 free numeric, f4 real, f8 float8, day date, at timestamp(6), instant timestamptz, code varchar(5), any_length varchar,
                 note text, bytes bytea, clock time, doc jsonb))",
       R"(INSERT INTO `é😀` VALUES
                 (-9223372036854775808, -1, true, 9999999999999999999999999999.9999999999, 0.1234567890123456789012345, 0.1,
                  0.30000000000000004, '0001-01-01', '9999-12-31 23:59:59.999999', '2023-10-29 02:30:00.5+01', '😀😀😀😀😀',
                  repeat('x', 3000), repeat(E'é😀\n', 100000), decode(repeat('00ff', 200000), 'hex'), '01:02:03.25', '{"a": 1}'),
                 (0, 0, false, -0.5, 1e30, 'NaN', '-Infinity', '2024-02-29', '1900-01-01', '1900-01-01', '', ' ', '', '', '00:00', 'null'))",
       "INSERT INTO `é😀` (id, `größe`, note) SELECT n, 1, repeat('é', n % 3000) FROM "
       "generate_series(1, 25000) n",
       "CREATE VIEW v AS SELECT 1", "CREATE SCHEMA other", "CREATE TABLE other.hidden ()"});
  const auto source = open_odbc(db.connection(), driver);
  const std::string table = source->name("é😀");
  CHECK(types_of(source->describe(table)) == types_of(db.session().describe(table)));
  CHECK(
      all_rows(*source, table + " WHERE id < 2 AND note IS NULL OR code = " + source->text("😀😀😀😀😀"))
          .size() == 1);
  const std::string plain =
      "(SELECT id, ok, price, free, f4, f8, day, at, instant, code, clock, doc FROM " + table +
      " WHERE id < 2) q";
  CHECK(all_rows(*source, plain) == all_rows(db.session(), plain));
  const bool all_same = all_rows(*source, table) == all_rows(db.session(), table);
  CHECK(all_same);
  CHECK(names_of(source->tables()) == Strings{"v", "é😀"});
  CHECK(source->tables().front().is_view);
  CHECK(source->primary_key("é😀") == Strings{"id"});
  CHECK(has(source->databases(), db.connection().database));
  for (const char* value : {"'infinity'::timestamp", "'-infinity'::date", "'0044-03-15 BC'::date",
                            "'12000-01-01'::timestamp", "'NaN'::numeric", "1e-40::numeric"}) {
    CAPTURE(value);
    CHECK_THROWS_WITH(all_rows(*source, fmt::format("(SELECT {} AS odd) q", value)),
                      Contains("'odd'"));
  }
  CHECK(all_rows(*source, "(SELECT 1234.5::money AS m) q") ==
        std::vector<TextRow>{{"1234.5" + std::string(29, '0')}});

  source->begin_snapshot();
  CHECK(all_rows(*source, table + " WHERE id < 2").size() == 3);
  db.execute({"DELETE FROM `é😀`"});
  CHECK(all_rows(*source, table + " WHERE id < 2").size() == 3);
  CHECK_THROWS_WITH(source->execute("CREATE TABLE no ()"), Contains("read-only"));
}

TEST_CASE("a broken ODBC read never looks like the end", "[odbc]") {
  const TestDatabase db(System::Postgres);
  FaultyLink link(db.connection());
  const auto source = open_odbc(link.connection(), "PostgreSQL Unicode");
  CHECK_THROWS_WITH(
      all_rows(*source, "(SELECT 1 / (n - 25000) AS n FROM generate_series(1, 30000) n) q"),
      Contains("division by zero"));
  link.fail_after(1'000'000);
  CHECK_THROWS(all_rows(*open_odbc(link.connection(), "PostgreSQL Unicode"),
                        "(SELECT md5(n::text) FROM generate_series(1, 100000) n) q"));
  CHECK(link.has_failed());

  const TestDatabase file(System::Sqlite);
  file.execute(
      {"CREATE TABLE t (n INTEGER)", "INSERT INTO t VALUES (1), (2), (-9223372036854775808), (3)"});
  CHECK_THROWS_WITH(all_rows(*open_odbc(file.connection(), ""), "(SELECT abs(n) AS n FROM t) q"),
                    Contains("overflow"));
}

TEST_CASE("ODBC reads SQLite, whatever its columns declare", "[odbc]") {
  const TestDatabase db(System::Sqlite);
  db.execute(
      {"CREATE TABLE t (id INTEGER PRIMARY KEY, `größe` VARCHAR(2), price DECIMAL(9,2), at "
       "DATETIME, bytes BLOB, f REAL)",
       "INSERT INTO t VALUES (9223372036854775807, 'é😀' || hex(zeroblob(50000)), 0.25, '2024-01-02 "
       "03:04:05.123456', x'00ff00', 0.1 + 0.2), "
       "(1, '', NULL, NULL, x'', NULL)"});
  const auto source = open_odbc(db.connection(), "");
  CHECK(types_of(source->describe("t")).at(1) == "größe Nullable(String)");
  const bool same = all_rows(*source, "t") == all_rows(db.session(), "t");
  CHECK(same);
  CHECK(all_rows(*source, "t WHERE substr(größe, 1, 2) = " + source->text("é😀")).size() == 1);
  CHECK(names_of(source->tables()) == Strings{"t"});
  CHECK(source->primary_key("t") == Strings{"id"});
  db.execute({"UPDATE t SET at = '2023-02-31'"});
  CHECK_THROWS_WITH(all_rows(*source, "t"), Contains("2023-02-31"));
}

TEST_CASE("an ODBC connection feeds a dimension and the commands, and shows no secret", "[odbc]") {
  const TestDatabase crm(System::Postgres);
  crm.execute({"CREATE TABLE c (id int, name text, seen timestamptz, local timestamp)",
               "INSERT INTO c VALUES (1, 'a\\', '2024-07-01 12:00+00', '2024-07-01 12:00'), (2, "
               "'b', NULL, NULL)"});
  DimensionProject project(System::Sqlite);
  project.environment = {{"TZ", "Asia/Tokyo"},
                         {"PW", crm.connection().password},
                         {"NAME", "a\\"},
                         {"ODBCINI", project.path("odbc.ini")}};
  const std::string url = odbc_url(crm.connection(), "PostgreSQL Unicode", "${PW}");
  project.write(
      "dimsmith.xml",
      fmt::format(
          R"(<project>{}<connection name="crm" url="{}" timezone="Europe/Berlin"/></project>)",
          project.db.xml("db"), url));
  project.set_transform(
      R"(<source name="c" connection="crm" query="SELECT * FROM c WHERE name = ${NAME} OR name = '\'"/>)");
  CHECK(project.load(1) == "1 0 0 0 0");
  CHECK(project.db.lines("SELECT name, seen, local FROM d") ==
        Strings{"a\\|2024-07-01 12:00:00|2024-07-01 10:00:00"});

  CHECK_THAT(project.succeed({"ping", "--on", "crm"}), Catch::StartsWith("PostgreSQL 1"));
  CHECK_THAT(project.succeed({"sql", "--on", "crm", "--json", "UPDATE c SET id = id + 1"}),
             Contains(R"("changed":2)"));
  CHECK_THAT(project.succeed({"sql", "--on", "crm", "--json", "DELETE FROM c WHERE id = 9"}),
             Contains(R"("changed":0)"));
  CHECK(project.succeed(
            {"sql", "--on", "crm",
             "WITH u AS (UPDATE c SET name = 'c' RETURNING 1) SELECT count(*) FROM u"}) == "2\n");
  CHECK(project.succeed({"export", "--on", "crm", "SELECT id, id FROM c ORDER BY 1 DESC", "-"}) ==
        "\"id\",\"id_2\"\n3,3\n2,2\n");
  project.write("odbc.ini",
                "[shop]\nDriver=SQLite3\nDatabase=" + project.db.connection().database + "\n");
  CHECK_THAT(project.succeed({"tables", "--on", "odbc:shop"}), Contains("d\n"));

  // The semicolon stays a part of the password.
  project.environment["PW"] = "hunter22;Port=1}";
  CHECK_THAT(project.fail_with(1, {"ping", "--on", "crm"}),
             Contains("password authentication failed") && !Contains("hunter22"));
  CHECK_THAT(project.fail_with(1, {"ping", "--on", "odbc:Driver=none;Token=hunter22"}),
             Contains("none") && !Contains("hunter22"));
  for (const char* bad : {"odbc:DSN=a;PWD={hunter22", "odbc://etl:hunter22@a",
                          "odbc:DSN=a;PWD=x;hunter22", "odbc:PWD=hunter22", "odbc:"}) {
    CHECK_THAT(project.fail_with(2, {"ping", "--on", bad}),
               Contains("bad URL") && !Contains("hunter22"));
  }
  project.write(
      "dimsmith.xml",
      R"(<project><connection name="crm" url="odbc:DSN=a;PWD=hunter22" tls="true"/></project>)");
  CHECK_THAT(project.fail_with(2, {"check"}),
             Contains("does not apply to ODBC") && !Contains("hunter22"));
}

}  // namespace dimsmith::test
