#include <catch2/catch.hpp>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "support/clickhouse_server.h"
#include "support/test_database.h"
#include "support/test_project.h"

namespace dimsmith::test {

using Catch::Contains;
using Catch::StartsWith;
using nlohmann::json;

TEST_CASE("the --on commands work on a SQL database by its URL", "[on]") {
  const TestDatabase db(GENERATE(values(kSqlSystems)));
  INFO(db.system_name());
  const TestProject none;
  const std::string url = url_of(db.connection());
  const auto on = [&](Strings words) {
    words.insert(words.end(), {"--on", url});
    return none.succeed(words);
  };
  CHECK_THAT(on({"ping"}),
             Catch::Matches("(SQLite|MariaDB|PostgreSQL) [0-9]+\\..* answered in [0-9]+ ms\n"));
  CHECK_THAT(on({"databases"}),
             Contains(db.system() == System::Sqlite ? "main" : db.connection().database));
  CHECK(on({"sql",
            fmt::format("CREATE TABLE t (id BIGINT NOT NULL PRIMARY KEY, price DECIMAL(9,2), f {}, "
                        "day DATE, note TEXT);",
                        db.system() == System::MariaDb ? "FLOAT" : "REAL")})
            .empty());
  CHECK(json::parse(on({"sql", "--json",
                        "INSERT INTO t VALUES (1, 0.5, 16777216, '1000-01-01', 'a,\"b'), (2, NULL, "
                        "1, '9999-12-31', ''), (3, 1, 2, NULL, NULL)"}))["changed"] == 3);
  db.execute({"CREATE VIEW v AS SELECT id FROM t"});
  CHECK(on({"tables"}) == "t\nv\n");
  CHECK(json::parse(on({"tables", "--json"}))["views"] == json{"v"});
  CHECK_THAT(on({"describe", "t"}),
             StartsWith("id\tInt64\tprimary key\nprice\tNullable(Decimal(9, 2))\n"));
  CHECK_THAT(none.fail_with(1, {"describe", "--on", url, "tt"}), Contains("tt"));

  const std::string select = "SELECT * FROM t ORDER BY id DESC";
  CHECK(on({"sql", select, "--max-rows", "2"}) == "3\t1\t2\t\\N\t\\N\n2\t\\N\t1\t9999-12-31\t\n");
  CHECK(
      json::parse(
          on({"sql", "--json", "--max-rows", "1", "SELECT id, price FROM t ORDER BY id"})) ==
      json::parse(
          R"({"columns": ["id", "price"], "rows": [[1, 0.5]], "row_count": 3, "truncated": true})"));
  CHECK(on({"sql", "SELECT a.id, b.id FROM t a JOIN t b ON b.id = a.id + 2", "--format", "CSV",
            "--setting", "format_csv_delimiter=;"}) == "1;3\n");
  CHECK_FALSE(on({"sql", "EXPLAIN SELECT * FROM t"}).empty());
  none.fail_with(1, {"sql", "--on", url, "DELETE FROM t; SELECT 1"});

  CHECK(json::parse(
            on({"export", select, none.path("t.csv"), "--null", "NULL", "--json"}))["rows"] == 3);
  CHECK(none.read("t.csv") ==
        "\"id\",\"price\",\"f\",\"day\",\"note\"\n3,1,2,NULL,NULL\n2,NULL,1,\"9999-12-31\",\"\"\n"
        "1,0.5,16777216,\"1000-01-01\",\"a,\"\"b\"\n");
  CHECK(on({"export", "SELECT id FROM t WHERE id > 3", "-"}) == "\"id\"\n");
  CHECK_THAT(none.fail_with(2, {"export", "--on", url, "DROP TABLE t", "-"}),
             Contains("takes a SELECT"));
  CHECK_THAT(none.fail_with(1, {"export", "--on", url, select, "/dev/full", "--format", "csv"}),
             Contains("No space"));
  CHECK_THAT(none.fail_with(1, {"export", "--on", url, select, "-", "--format", "Nonsense"}),
             Contains("Nonsense"));

  if (db.system() == System::MariaDb) {
    // Its driver would read the rest of this before it let go.
    const std::string endless = "SELECT * FROM seq_1_to_100000000000";
    CHECK(on({"sql", endless, "--max-rows", "1"}) == "1\n");
    none.fail_with(1, {"export", "--on", url, endless, "/dev/full", "--format", "csv"});
  }

  on({"sql", "DELETE FROM t WHERE id > 1 RETURNING id", "--max-rows", "0"});
  CHECK(db.lines("SELECT id FROM t") == Strings{"1"});
}

TEST_CASE("the --on commands work on ClickHouse", "[on]") {
  const auto& server =
      GENERATE(true, false) ? ClickHouseServer::oldest() : ClickHouseServer::recent();
  CAPTURE(server.takes_xml());
  const TestProject project;
  Connection reader = server.connection();
  reader.user = "reader";
  project.write("dimsmith.xml", "<project>" + TestDatabase::xml(server.connection(), "ch") +
                                    TestDatabase::xml(reader, "reader") + "</project>");
  const auto on = [&](Strings words, const std::string& connection = "ch") {
    words.insert(words.end(), {"--on", connection});
    return project.succeed(words);
  };
  CHECK(json::parse(on({"ping", "--json"}))["version"] ==
        "ClickHouse " + server.query("SELECT version()"));
  CHECK_THAT(on({"databases"}), Contains("default\n") && Contains("system\n"));
  CHECK(on({"sql",
            "CREATE TABLE on_t (id UInt64, twice MATERIALIZED id * 2) ENGINE = Log; "
            "INSERT INTO on_t SELECT * FROM numbers(20000); SET max_threads = 3; "
            "SELECT value FROM system.settings WHERE name = 'max_threads'"}) == "3\n");
  CHECK_THAT(on({"tables"}, "reader"), Contains("on_t\n"));
  CHECK(on({"describe", "default.on_t"}, "reader") == "id\tUInt64\ntwice\tUInt64\n");
  CHECK(on({"sql", "SELECT * FROM system.numbers", "--max-rows", "2", "--format", "CSVWithNames"},
           "reader") == "\"number\"\n0\n1\n");
  CHECK(on({"sql", "SELECT 1, 2 FORMAT CSV", "--setting", "format_csv_delimiter=&"}) == "1&2\n");

  const json many = json::parse(on({"sql", "--json", "SELECT id FROM on_t"}));
  CHECK(many["rows"].size() == 10000);
  CHECK(many["rows"][9999] == json{9999});
  CHECK(many["row_count"] == 20000);
  CHECK(many["truncated"] == true);
  for (const char* connection : {"ch", "reader"}) {
    CHECK(
        json::parse(on(
            {"sql", "--json",
             "SELECT inf AS `a\"`, 'x\\n' AS b, count() > 0 AS c FROM on_t GROUP BY b WITH TOTALS"},
            connection)) ==
        json::parse(
            R"({"columns": ["a\"", "b", "c"], "rows": [["inf", "x\n", 1]], "row_count": 1, "truncated": false})"));
  }
  const Outcome broken = project.run(
      {"sql", "--on", "ch", "SELECT number, throwIf(number = 900000) FROM system.numbers"});
  CHECK(broken.exit_code == 1);
  CHECK_THAT(broken.err, Contains("throwIf"));
  CHECK_FALSE(contains(broken.out, "Exception"));
  CHECK_THAT(project.fail_with(1, {"sql", "--on", "reader", "DROP TABLE on_t"}),
             Contains("readonly"));
  CHECK_THAT(project.fail_with(1, {"sql", "--on", "ch", "SELECT 1", "--setting", "no_such=1"}),
             Contains("no_such"));
}

TEST_CASE("ping proves the credentials and the database, and shows no password", "[on]") {
  TestProject none;
  for (const Connection& right :
       {ClickHouseServer::recent().connection(), TestDatabase(System::MariaDb).connection(),
        TestDatabase(System::Postgres).connection()}) {
    Connection wrong = right;
    wrong.password = "not-the-password";
    CHECK_THAT(none.fail_with(1, {"ping", "--on", url_of(wrong)}),
               Contains("password") && !Contains(wrong.password));
    wrong = right;
    wrong.database = "nowhere";
    CHECK_THAT(none.fail_with(1, {"ping", "--on", url_of(wrong)}),
               Contains("nowhere") && !Contains(right.password));

    Connection bare = right;
    bare.password.clear();
    none.write("password", right.password + "\n");
    none.environment["DIMSMITH_PASSWORD"] = "another";
    none.succeed({"ping", "--on", url_of(bare), "--password-file", none.path("password")});
    none.environment["DIMSMITH_PASSWORD"] = right.password;
    none.succeed({"ping", "--on", url_of(bare)});
  }
  for (const char* mistyped : {"mysq://etl:hunter22@db", "etl:hunter22@db",
                               "mysql://etl:hunter22/x@db", "DSN=a;PWD=hunter22"}) {
    CHECK_THAT(none.fail_with(2, {"ping", "--on", mistyped}),
               Contains("URL") && !Contains("hunter22"));
  }
  CHECK_THAT(none.fail_with(2, {"ping"}), Contains("give --on"));
  CHECK_THAT(none.fail_with(2, {"ping", "--on", "crm", "--tls"}), Contains("only with a URL"));
  CHECK_THAT(none.fail_with(2, {"sql", "SELECT 1", "--tls"}), Contains("needs --on"));
  none.write("text.db", std::string(200, 'x'));
  CHECK_THAT(none.fail_with(1, {"ping", "--on", "sqlite:text.db"}), Contains("not a database"));
  none.fail_with(1, {"sql", "--on", "sqlite:new.db", "SELECT 1"});
  none.succeed({"sql", "--on", "sqlite:new.db", "CREATE TABLE t (a)"});
}

}  // namespace dimsmith::test
