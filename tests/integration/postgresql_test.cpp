// What is particular to PostgreSQL. The suites for all targets cover the rest.

#include <csignal>
#include <future>

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "connectors/registry.h"
#include "data/batch_builder.h"
#include "data/row_cursor.h"
#include "support/dimension_project.h"
#include "support/postgres_server.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;

std::string first_value(Database& database, const std::string& from) {
  return read_as_text(*database.read(database.describe(from), from, {})).at(0).at(0).value();
}

void wait_for_blocked(const TestDatabase& db, int count) {
  wait_until("statements to block", [&] {
    return db.value("SELECT count(*) FROM pg_locks WHERE NOT granted") == std::to_string(count);
  });
}

}  // namespace

TEST_CASE("PostgreSQL's types are read exactly", "[postgresql]") {
  const DimensionProject project(System::Postgres, R"(timezone="Europe/Berlin")");
  struct Sample {
    std::string type, written, read;
  };
  const std::vector<Sample> samples = {
      {"numeric", "-0.33333333333333333333", "-0.333333333333333333330000000000"},
      {"numeric(2,-3)", "12000", "12000"},
      {"numeric(2,4)", "0.0012", "0.0012"},
      {"numeric(1000,2)", "1.5", "1.50"},
      {"money", "-1234.56", "-1234.56"},
      {"real", "0.1", "0.10000000149011612"},
      {"real", "-Infinity", "-inf"},
      {"float8", "NaN", "nan"},
      {"float8", "0.30000000000000004", "0.30000000000000004"},
      {"oid", "4294967295", "4294967295"},
      {"bool", "yes", "1"},
      {"bytea", "\\x5cff09", "\\\xFF\t"},
      {"bytea", "", ""},
      {"char(5)", "ab", "ab"},
      {"text", "\\N\b\f\v\1\n", "\\N\b\f\v\1\n"},
      {"uuid", "A0EEBC999C0B4EF8BB6D6BB9BD380A11", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
      {"json", R"({"b":1,  "a":"\n"})", R"({"b":1,  "a":"\n"})"},
      {"jsonb", R"({"b":1,"a":2})", R"({"a": 2, "b": 1})"},
      {"mood", "so so", "so so"},
      {"price", "1.5", "1.50"},
      {"int[]", "{{1,NULL},{3,4}}", "[[1,null],[3,4]]"},
      {"mood[]", "{\"so so\"}", R"(["so so"])"},
      {"words", R"({"a\"b"})", R"(["a\"b"])"},
      {"date", "0001-01-01", "0001-01-01"},
      {"timestamp", "2020-07-01 12:00:00.000001", "2020-07-01 10:00:00.000001"},
      {"timestamptz(0)", "2020-07-01 12:00:00+05:30", "2020-07-01 06:30:00"},
      {"time", "24:00", "24:00:00"},
      {"interval", "1 day 2 hours", "1 day 02:00:00"},
  };
  Strings names;
  Strings values;
  for (const Sample& sample : samples) {
    names.push_back(fmt::format("x{}", names.size()));
    values.push_back(fmt::format("'{}'::{} AS {}", sample.written, sample.type, names.back()));
  }
  project.db.execute({"CREATE TYPE mood AS ENUM ('so so')", "CREATE DOMAIN price AS numeric(6,2)",
                      "CREATE DOMAIN words AS text[]",
                      "CREATE TABLE s AS SELECT 1 AS id, " + join(values)});
  project.set_table_source();
  project.load(1);
  const TextRow stored = project.db.rows(fmt::format("SELECT {} FROM d", join(names))).at(0);
  for (size_t i = 0; i < samples.size(); ++i) {
    INFO(samples[i].type);
    CHECK(stored[i].value_or("NULL") == samples[i].read);
  }
  fs::remove_all(project.path(".dimsmith"));
  CHECK(project.load(2) == "0 0 0 0 1");
}

TEST_CASE("PostgreSQL's values without a counterpart are refused by name", "[postgresql]") {
  const TestDatabase db(System::Postgres);
  for (const char* value : {"'infinity'::date", "'-infinity'::timestamptz", "'0044-03-15 BC'::date",
                            "'0044-03-15 BC'::timestamptz", "'10000-01-01'::timestamp",
                            "'NaN'::numeric(5,2)", "1e-31", "1e35"}) {
    CHECK_THROWS_WITH(db.lines(fmt::format("SELECT {} AS odd", value)),
                      Contains("column 'odd' holds"));
  }
}

TEST_CASE("only a PostgreSQL table says what is never NULL", "[postgresql]") {
  const TestDatabase db(System::Postgres);
  db.execute({"CREATE TABLE s (a int NOT NULL, `A` int)"});
  const Schema table = db.session().describe("\"s\"");
  CHECK((!table[0].type.nullable && table[1].type.nullable));
  CHECK(db.lines("SELECT s.a FROM (SELECT 1) AS one LEFT JOIN s ON true") == Strings{"NULL"});
}

TEST_CASE("a PostgreSQL snapshot outlasts changes and failed reads", "[postgresql]") {
  const TestDatabase db(System::Postgres);
  db.execute({"CREATE TABLE s AS SELECT 1 AS id"});
  const auto source = open_source(db.connection());

  SECTION("changes and failures") {
    source->begin_snapshot();
    db.execute({"UPDATE s SET id = 2"});
    const auto series = [](const char* value) {
      return fmt::format("(SELECT {} AS x FROM generate_series(1, 50000) AS n) AS q", value);
    };
    CHECK_THROWS_WITH(first_value(*source, series("1 / (40000 - n)")), Contains("by zero"));
    CHECK_THROWS_WITH(first_value(*source, series("'infinity'::date")), Contains("infinity"));
    CHECK_THROWS_WITH(source->execute("DELETE FROM s"), Contains("read-only"));
    CHECK(first_value(*source, "s") == "1");
  }
  SECTION("a table that is being emptied and refilled is not seen empty") {
    source->describe("s");
    const auto writer = open_source(db.connection());
    for (const char* sql : {"BEGIN", "TRUNCATE s", "INSERT INTO s VALUES (3)"})
      writer->execute(sql);
    auto read = std::async(std::launch::async, [&] {
      source->begin_snapshot();
      return first_value(*source, "s");
    });
    wait_for_blocked(db, 1);
    writer->execute("COMMIT");
    CHECK(read.get() == "3");
  }
}

TEST_CASE("a silent or cut PostgreSQL connection is a failure", "[postgresql]") {
  const TestDatabase db(System::Postgres);
  Connection impatient = db.connection();
  impatient.timeout_seconds = 1;
  const auto source = open_source(impatient);
  const auto midway = [](const char* call) {
    return fmt::format(
        "(SELECT CASE WHEN n = 40000 THEN {}::text END AS x FROM generate_series(1, 50000) n) q",
        call);
  };
  SECTION("silent") {
    CHECK_THROWS_WITH(first_value(*source, midway("pg_sleep(20)")), Contains("timeout of 1 s"));
  }
  SECTION("cut") {
    CHECK_THROWS_WITH(first_value(*source, midway("pg_terminate_backend(pg_backend_pid())")),
                      Contains("test: "));
  }
  CHECK_THROWS(source->execute("SELECT 1"));
}

TEST_CASE("a PostgreSQL server that lets nobody in is a failure", "[postgresql]") {
  const PostgresServer& server = PostgresServer::shared();
  Connection impatient = server.root();
  impatient.connect_timeout_seconds = 1;
  server.signal(SIGSTOP);
  CHECK_THROWS_WITH(open_source(impatient), Contains("connect-timeout of 1 s"));
  server.signal(SIGCONT);
  impatient.port = free_port();
  CHECK_THROWS_WITH(open_source(impatient), Contains("Connection refused"));
}

TEST_CASE("a PostgreSQL connection goes where the project says", "[postgresql]") {
  DimensionProject project(System::Postgres, R"(schema="My dw")");
  project.environment = {{"PGHOSTADDR", "not an address"},
                         {"PGOPTIONS", "-c default_transaction_read_only=on"},
                         {"PGSSLMODE", "require"},
                         {"PGTZ", "America/Lima"},
                         {"PGCLIENTENCODING", "SJIS"}};
  project.set_select("SELECT 1 AS id, 'я' AS name");
  CHECK_THAT(project.refused_load(1), Contains("there is no schema 'My dw'"));
  project.db.execute({"CREATE SCHEMA `My dw`"});
  project.load(1);
  CHECK(project.db.value("SELECT name FROM `My dw`.d, `My dw`.dimsmith_loads") == "я");

  project.set_select(fmt::format("SELECT 1 AS id, 2 AS {}", std::string(64, 'n')));
  CHECK_THAT(project.refused_load(2), Contains("has 64 bytes"));
}

TEST_CASE("an adopted PostgreSQL table keeps its ways", "[postgresql]") {
  const DimensionProject project(System::Postgres, R"(timezone="Europe/Berlin")");
  const std::string tk = GENERATE("serial", "bigint GENERATED ALWAYS AS IDENTITY");
  project.db.execute(
      {fmt::format("CREATE TABLE d (tk {} PRIMARY KEY, version int, time_start timestamptz, "
                   "time_end timestamptz, id uuid, code char(3), at timestamptz(0))",
                   tk),
       "CREATE FUNCTION chat() RETURNS trigger LANGUAGE plpgsql AS "
       "'BEGIN RAISE WARNING ''chatter''; RETURN NEW; END'",
       "CREATE TRIGGER chat BEFORE INSERT ON d FOR EACH ROW EXECUTE FUNCTION chat()"});
  const auto select = [&](const char* code, int scale) {
    project.set_select(fmt::format("SELECT toUUID('00000000-0000-0000-0000-000000000001') AS id, "
                                   "'{}' AS code, toDateTime64('2020-01-01 00:00:00', {}) AS at",
                                   code, scale),
                       R"(key="id,at")");
  };
  select("a", 0);
  // This one draws a warning at each login.
  project.db.execute({fmt::format("ALTER DATABASE {} SET default_text_search_config = chatter",
                                  project.db.connection().database)});
  CHECK_THAT(project.run({"load", "--at", january(1)}).err, !Contains("chatter"));
  select("b", 6);
  CHECK(project.load(2) == "0 1 0 0 0");
  CHECK(project.db.value("SELECT pg_typeof(at), at, time_start FROM d WHERE version = 2") ==
        "timestamp with time zone|2020-01-01 00:00:00|2026-01-02 00:00:00");
  select("b ", 6);
  CHECK_THAT(project.refused_load(3), Contains("character(3) cannot hold exactly"));
  project.db.execute({"INSERT INTO d DEFAULT VALUES"});
  CHECK(project.db.value("SELECT tk > 2 FROM d WHERE id IS NULL") == "1");

  project.db.execute({"ALTER TABLE d ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY"});
  CHECK_THAT(project.refused_load(3), Contains("row-level security"));
}

TEST_CASE("PostgreSQL updates one row in a hundred by its primary key", "[postgresql]") {
  const TestDatabase db(System::Postgres);
  db.execute(
      {"CREATE TABLE d AS SELECT n AS tk, 0 AS x, repeat('.', 100) AS filler FROM "
       "generate_series(1, 50000) AS n",
       "ALTER TABLE d ADD PRIMARY KEY (tk)", "ANALYZE d"});
  const Type number = Type::integer(64);
  const Rows changed = [&] {
    return stream_of({{"tk", number}, {"x", number}},
                     db.rows("SELECT tk, 1 FROM d WHERE tk % 100 = 0"));
  };
  const auto target = open_target(db.connection(), Access::Write);
  target->commit({{.table = {"d"}, .updates = {changed}}}, [&] {
    const RowStreamPtr scanned =
        target->read({"pg_stat_xact_user_tables"}, {{"seq_tup_read", number}},
                     {{{{"relname", Type::text()}, Condition::Test::Equal, "d"}}});
    CHECK(read_as_text(*scanned) == std::vector<TextRow>{{"0"}});
    return ChangeSet();
  });
}

TEST_CASE("two first loads into one PostgreSQL database both succeed", "[postgresql]") {
  const DimensionProject first(System::Postgres);
  const DimensionProject second(System::Sqlite);
  second.write("dimsmith.xml", first.read("dimsmith.xml"));
  first.set_select("SELECT 1 AS id");
  second.set_select("SELECT 1 AS id", R"(table="e" key="id")");
  // This holds both up just as they have found that there is no such table.
  const auto holder = open_source(first.db.connection());
  holder->execute("BEGIN");
  holder->execute("CREATE TABLE dimsmith_loads ()");
  const std::array loads = {first.start({"load"}), second.start({"load"})};
  wait_for_blocked(first.db, 2);
  holder->execute("ROLLBACK");
  for (const auto& load : loads) CHECK(load->wait().exit_code == 0);
  CHECK(first.db.lines("SELECT table_name FROM dimsmith_loads ORDER BY 1") == Strings{"d", "e"});
}

}  // namespace dimsmith::test
