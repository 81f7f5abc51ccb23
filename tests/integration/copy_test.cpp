#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "connectors/registry.h"
#include "data/row_cursor.h"
#include "support/clickhouse_server.h"
#include "support/copy_project.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;

/// Its source `s` has Ann and Bob.
struct PeopleCopy : CopyProject {
  explicit PeopleCopy(std::optional<System> target, System source = System::MariaDb)
      : CopyProject(source, target) {
    from.execute({"CREATE TABLE s (id INT PRIMARY KEY, name VARCHAR(20))",
                  "INSERT INTO s VALUES (1, 'Ann'), (2, 'Bob')"});
    set_copy("");
  }

  std::string rows(const std::string& columns = "id, name") const {
    return join(to.lines(fmt::format("SELECT {0} FROM t ORDER BY {0}", columns)), " ");
  }
};

void check_modes(const PeopleCopy& project) {
  CHECK_THAT(project.succeed({"plan"}),
             Contains("2 rows read, 2 inserted") && Contains("CREATE TABLE"));
  project.succeed({"check"});
  CHECK(project.to.tables().empty());
  CHECK(project.copy() == "2 2 0 0");
  project.from.execute({"UPDATE s SET id = 3, name = NULL WHERE id = 2"});
  CHECK(project.copy() == "2 2 0 0");
  CHECK(project.rows() == "1|Ann 3|NULL");

  project.set_copy(R"(mode="upsert")");
  project.from.execute({"DELETE FROM s WHERE id = 1", "UPDATE s SET name = 'Cy'",
                        "INSERT INTO s VALUES (4, 'Di')",
                        "ALTER TABLE s ADD n INT NOT NULL DEFAULT 7"});
  CHECK(project.copy() == "2 1 1 0");
  CHECK(project.rows("id, name, n") == "1|Ann|NULL 3|Cy|7 4|Di|7");
  project.set_copy(R"(mode="upsert" key="ID")", "",
                   R"(query="SELECT id, 'x' AS name FROM s UNION ALL SELECT 5, 'Ed'")");
  CHECK(project.copy() == "3 1 2 0");
  project.set_copy(R"(mode="upsert" key="id")", "", R"(query="SELECT 3 AS id, name FROM s")");
  CHECK_THAT(project.refused_copy(), Contains("duplicate key") && Contains("id = '3'"));
  CHECK(project.rows("id, name, n") == "1|Ann|NULL 3|x|7 4|x|7 5|Ed|NULL");

  project.set_copy(R"(mode="append")", "", R"(table="s" columns="name, id" where="id = 4")");
  CHECK(project.copy() == "1 1 0 0");
  CHECK(project.copy() == "1 1 0 0");
  CHECK(project.to.value("SELECT count(*) FROM t WHERE id = 4 AND name = 'Di'") == "2");

  project.set_copy("", "", R"(table="s" where="id = 0")");
  CHECK_THAT(project.refused_copy(),
             Contains("would empty table 't'") && Contains("--allow-deletes"));
  CHECK(project.copy({"--allow-deletes"}) == "0 0 0 0");
  CHECK(project.rows().empty());
  CHECK(project.to.tables() == "t");
}

}  // namespace

TEST_CASE("a table is replaced, upserted and appended to", "[copy]") {
  check_modes(PeopleCopy(GENERATE(values(kCopyTargets))));
}

TEST_CASE("a table on MySQL 9 is replaced, upserted and appended to", "[copy][mysql9]") {
  check_modes(PeopleCopy(System::Mysql9));
}

TEST_CASE("an upsert makes its table, and tells keys apart exactly", "[copy]") {
  const CopyProject project(System::Sqlite, GENERATE(values(kCopyTargets)));
  project.from.execute(
      {"CREATE TABLE s (k TEXT, n INT)", "INSERT INTO s VALUES ('bob', 1), ('Bob', 2)"});
  project.set_copy(R"(mode="upsert" key="k")");
  CHECK(project.copy() == "2 2 0 0");
  project.from.execute({"UPDATE s SET k = 'bob ' WHERE n = 1", "UPDATE s SET n = n + 10"});
  CHECK(project.copy() == "2 1 1 0");
  CHECK(project.to.lines("SELECT k, n FROM t ORDER BY n") == Strings{"bob|1", "bob |11", "Bob|12"});
  project.from.execute({"UPDATE s SET k = NULL WHERE n = 11"});
  CHECK_THAT(project.refused_copy(), Contains("column 'k' holds NULL, which no key may hold"));
}

TEST_CASE("before and after run around the rows, and a failure takes all back", "[copy]") {
  PeopleCopy project(GENERATE(values(kCopyTargets)));
  project.to.create("log", "what VARCHAR(20), n BIGINT");
  project.environment["WHAT"] = "it's";
  const std::string hooks =
      "<before>INSERT INTO log SELECT ${WHAT}, count(*) FROM t; DELETE FROM t WHERE id = 1</before>"
      "<after>INSERT INTO log SELECT 'after', count(*) FROM t</after>";
  project.set_copy(R"(mode="append")", hooks);
  project.copy();
  project.copy();
  CHECK(project.rows() == "1|Ann 2|Bob 2|Bob");
  const auto log = [&] {
    return join(project.to.lines("SELECT what, n FROM log ORDER BY n, what"), " ");
  };
  CHECK(log() == "it's|0 after|2 it's|2 after|3");

  project.set_copy(R"(mode="append")", hooks,
                   R"x(table="s" where="id = 1 OR (SELECT id UNION ALL SELECT 1)")x");
  CHECK_THAT(project.refused_copy(), Contains("source 's'") && Contains("more than 1 row"));
  CHECK(log() == "it's|0 after|2 it's|2 after|3");
  project.set_copy("", "\n<after>SELECT nope FROM t</after>");
  CHECK_THAT(project.refused_copy(), Contains("transforms/t.xml:2") && Contains("nope"));
  CHECK(project.rows() == "1|Ann 2|Bob 2|Bob");
  CHECK(project.to.tables() == "log, t");
}

TEST_CASE("rows that do not fit count against max-errors", "[copy]") {
  const CopyProject project(System::Sqlite, GENERATE(values(kCopyTargets)));
  project.from.execute({"CREATE TABLE s (id INT, n TEXT, day TEXT)",
                        "INSERT INTO s VALUES (1, '5', '2024-02-29'), (2, 'x', '2024-01-01'), (3, "
                        "'7', '2023-02-31'), (4, NULL, '2024-01-01')"});
  project.to.create("t", "id INT, n INT NOT NULL, day DATE");
  project.set_copy("");
  CHECK_THAT(project.refused_copy(),
             Contains("column 'n' holds 'x', which the table's") && Contains("(at id = '2')"));
  CHECK_FALSE(fs::exists(project.path("rejects")));
  project.set_copy(R"(max-errors="2")");
  CHECK_THAT(project.refused_copy(), Contains(R"(more rows than max-errors="2")"));
  project.set_copy(R"(max-errors="74%")");
  CHECK_THAT(project.refused_copy(), Contains("3 of 4 rows do not fit"));
  CHECK(project.to.value("SELECT count(*) FROM t") == "0");
  project.set_copy(R"(max-errors="75%")");
  CHECK(project.copy({"--at", "2026-01-02 03:04:05"}) == "4 1 0 3");
  CHECK(project.to.lines("SELECT * FROM t") == Strings{"1|5|2024-02-29"});
  CHECK_THAT(project.read("rejects/t.20260102T030405.jsonl"),
             Contains(R"("row":{"id":"3","n":"7","day":"2023-02-31"}})") &&
                 Contains("but the table has it NOT NULL"));
}

TEST_CASE("a column is widened only when a value needs it", "[copy]") {
  const CopyProject project(System::MariaDb, GENERATE(as<std::optional<System>>{}, std::nullopt,
                                                      System::MariaDb, System::Postgres));
  project.from.execute({"CREATE TABLE s (id BIGINT NOT NULL, n BIGINT NOT NULL, pad VARCHAR(1000))",
                        "INSERT INTO s SELECT seq, seq, repeat('x', 1000) FROM seq_1_to_30000"});
  project.to.create("t", "id SMALLINT, n SMALLINT");
  project.set_copy(R"(mode="append")", "", R"(table="s" where="id = 1")");
  CHECK_THAT(project.succeed({"plan"}), Contains("ADD COLUMN") && !Contains("64") &&
                                            !Contains("bigint", Catch::CaseSensitive::No));
  project.copy();
  // The value comes when many megabytes have gone to the table.
  project.from.execute({"UPDATE s SET n = 1e12 WHERE id = 30000"});
  project.set_copy(R"(mode="append")");
  CHECK(project.copy() == "30000 30000 0 0");
  CHECK(project.to.value("SELECT count(*) AS c, sum(id) AS s, max(n) AS m FROM t") ==
        "30001|450015001|1000000000000");
  CHECK(open_source(project.to.connection())->describe("t").front().type.bits == 16);
}

TEST_CASE("tables copies a whole database, and split-by reads each row once", "[copy]") {
  const CopyProject project(GENERATE(System::MariaDb, System::Postgres, System::Sqlite),
                            kClickHouse);
  project.from.execute(
      {"CREATE TABLE a (id INT, n INT)", "CREATE TABLE `b b` (id INT, n BIGINT)",
       "CREATE VIEW v AS SELECT * FROM a",
       "INSERT INTO a VALUES (1, -5), (2, NULL), (3, 0), (4, 7), (5, 1000), (6, 1000)",
       "INSERT INTO `b b` VALUES (1, 9223372036854775807), (2, 9223372036854775806)"});
  project.set_copy(R"(name="raw_*")", "",
                   R"(tables="*" split-by="n" parallel="3" where="id != 6" max-rate="1MB/s")");
  const Outcome outcome = project.run({"load"});
  CHECK_THAT(outcome.out, Contains("t: 2 tables") && Contains("raw_a: 5 rows read"));
  CHECK(contains(outcome.err, "is read on one") == (project.from.connection().scheme == "sqlite"));
  CHECK(project.to.tables() == "raw_a, raw_b b");
  CHECK(project.to.lines("SELECT id FROM raw_a ORDER BY id") == Strings{"1", "2", "3", "4", "5"});
  CHECK(project.to.value("SELECT count() FROM `raw_b b`") == "2");
}

TEST_CASE("split reads share one snapshot", "[copy]") {
  const System system = GENERATE(System::MariaDb, System::Postgres);
  const TestDatabase db(system);
  db.execute({"CREATE TABLE s (id INT)", "INSERT INTO s VALUES (1)"});
  const std::unique_ptr<Database> first = open_source(db.connection());
  auto readers = first->begin_shared_snapshot(2, {first->name("s")});
  db.execute({"INSERT INTO s VALUES (2)"});
  REQUIRE(readers.size() == 2);
  for (Database* reader : {first.get(), readers[0].get(), readers[1].get()}) {
    CHECK(read_as_text(*reader->read({{"id", Type::integer(32)}}, "s", {})).size() == 1);
  }
}

TEST_CASE("every type goes from ClickHouse to ClickHouse exactly", "[copy]") {
  const CopyProject project(kClickHouse, kClickHouse);
  project.from.create(
      "s",
      R"(i8 Int8, u64 UInt64, i128 Int128, u256 UInt256, f32 Float32, f64 Float64, d Decimal(76, 20), s String,
      fs FixedString(3), day Date, day32 Date32, t DateTime('Europe/Berlin'), t9 DateTime64(9), b Bool, u UUID,
      e Enum8('a' = -1, 'it''s' = 2), v4 IPv4, v6 IPv6, a Array(Array(Nullable(String))), tu Tuple(x Int8, y String),
      m Map(LowCardinality(String), Array(UInt8)), ne Nested(p Int8, q String), n Nullable(Int32), lc LowCardinality(Nullable(String)))");
  project.from.execute(
      {R"(INSERT INTO s VALUES (-128, 18446744073709551615, -170141183460469231731687303715884105728, 1, nan, -0.0,
      '1.00000000000000000001', 'a\0\xff\t', '\xff\0', '2149-06-06', '1900-01-01', '2025-10-26 02:30:00', '2262-01-01 00:00:00.123456789', true,
      '61f0c404-5cb3-11e7-907b-a6006ad3dba0', 'it''s', '1.2.3.4', '::1', [[NULL, ''], []], (1, 'x'), {'k': [1]}, [1], ['q'], NULL, NULL))",
       "INSERT INTO s (n, lc) VALUES (0, '')"});
  const auto contents = [](const AnyDatabase& db, const std::string& table) {
    return join(db.lines("DESCRIBE " + table), "\n") +
           join(db.lines("SELECT hex(formatRow('RowBinary', *)) FROM " + table + " ORDER BY 1"),
                "\n");
  };
  for (const char* attributes : {"", "", R"(mode="upsert" key="u,e")"}) {
    project.set_copy(attributes);
    project.copy();
    CHECK(contents(project.to, "t") == contents(project.from, "s"));
  }
  project.write(
      "transforms/t.xml",
      R"(<transform><source name="s" connection="from" table="s"/><select>SELECT * FROM s</select>
      <table connection="to" name="selected" mode="append"/></transform>)");
  project.copy();
  CHECK(contents(project.to, "selected") == contents(project.from, "s"));
}

TEST_CASE("text goes into any ClickHouse type, and nothing is altered", "[copy]") {
  const CopyProject project(System::Sqlite, kClickHouse);
  project.to.create("t",
                    "fs FixedString(2), e Enum8('a' = 1), u UUID, ip IPv4, a Array(UInt8), t "
                    "DateTime, lc LowCardinality(String)");
  const Strings good = {"ab",      "a",   "61f0c404-5cb3-11e7-907b-a6006ad3dba0",
                        "1.2.3.4", "[1]", "2024-01-01 00:00:00"};
  const Strings bad = {"abc", "b", "61f0", "1.2.3.400", "[300]", "1960-01-01 00:00:00"};
  project.from.execute(
      {"CREATE TABLE s (fs TEXT, e TEXT, u TEXT, ip TEXT, a TEXT, t TEXT, lc TEXT)"});
  for (size_t i = 0; i <= bad.size(); ++i) {
    Strings row = good;
    if (i < bad.size()) row[i] = bad[i];
    project.from.execute({fmt::format("INSERT INTO s VALUES ('{}', 'x')", join(row, "', '"))});
  }
  project.set_copy(R"(max-errors="6")");
  CHECK(project.copy() == "7 1 0 6");
  CHECK(project.to.value("SELECT * REPLACE toString(t, 'UTC') AS t FROM t") ==
        join(good, "|") + "|x");
}

TEST_CASE("a ClickHouse table keeps its engine, and its materialized views get appended rows",
          "[copy]") {
  const PeopleCopy project(kClickHouse);
  project.set_copy(
      R"x(mode="append" engine="ReplacingMergeTree" order-by="name, id" partition-by="id" batch-rows="1")x");
  project.copy();
  CHECK(project.to.value("SELECT engine, sorting_key, partition_key FROM system.tables WHERE "
                         "database = currentDatabase()") == "ReplacingMergeTree|name, id|(id)");
  project.to.execute({"CREATE MATERIALIZED VIEW seen ENGINE = Memory AS SELECT id FROM t"});
  project.copy();
  CHECK(project.to.value("SELECT count() FROM seen") == "2");
  project.set_copy("");
  project.copy();
  project.to.execute({"INSERT INTO t VALUES (9, 'Zed')"});
  CHECK(project.to.value("SELECT count() FROM seen") == "3");
  project.set_copy(R"(name="seen")");
  CHECK_THAT(project.refused_copy(), Contains("'seen' is a MaterializedView table"));
}

TEST_CASE("an upsert on ClickHouse leaves the rows that it was not sent as they read", "[copy]") {
  const PeopleCopy project(kClickHouse);
  project.to.execute(
      {"CREATE TABLE t (id Int32, name String, extra String, ver UInt8, raw String EPHEMERAL '', "
       "h UInt64 MATERIALIZED length(raw)) ENGINE = ReplacingMergeTree(ver) ORDER BY id",
       "SYSTEM STOP MERGES t",
       "INSERT INTO t (id, extra, ver, raw) VALUES (1, 'new', 3, ''), (9, 'new', 3, 'abc')",
       "INSERT INTO t (id, extra, ver) VALUES (1, 'old', 1), (9, 'old', 1)"});
  project.set_copy(R"(mode="upsert")");
  CHECK(project.copy() == "2 1 1 0");
  CHECK(project.rows("id, name, extra, h") == "1|Ann|new|0 2|Bob||0 9||new|3");
  project.set_copy(R"(mode="upsert" key="id,name")", "", R"(query="SELECT 1 AS id, name FROM s")");
  CHECK_THAT(project.refused_copy(), Contains("would lose rows"));
}

TEST_CASE("a ClickHouse table follows its source and its <before>, and keeps its zones", "[copy]") {
  const std::string mode = GENERATE("replace", "upsert", "append");
  const PeopleCopy project(kClickHouse);
  project.from.execute(
      {"ALTER TABLE s MODIFY name VARCHAR(20) NOT NULL, ADD at DATETIME NOT NULL DEFAULT "
       "'2024-01-01 20:00:00'"});
  const std::string attributes =
      fmt::format(R"(mode="{}" {})", mode, mode == "append" ? "" : R"(order-by="id")");
  project.set_copy(attributes);
  project.copy();
  project.to.execute({"ALTER TABLE t MODIFY COLUMN at DateTime('Asia/Tokyo')"});
  project.from.execute({"ALTER TABLE s MODIFY id BIGINT, MODIFY name VARCHAR(20)",
                        "INSERT INTO s VALUES (5000000000, NULL, '1960-01-01')"});
  project.copy();
  project.set_copy(attributes,
                   "<before>ALTER TABLE t ADD COLUMN IF NOT EXISTS n Int8 DEFAULT 4; ALTER TABLE t "
                   "DROP INDEX IF EXISTS i</before>"
                   "<after>ALTER TABLE t ADD INDEX i name TYPE bloom_filter</after>");
  project.copy();
  project.copy();
  CHECK(project.to.lines("SELECT DISTINCT id, name, at, n FROM t WHERE id != 2 ORDER BY id") ==
        Strings{"1|Ann|2024-01-02 05:00:00|4", "5000000000|NULL|1960-01-01 09:00:00|4"});
}

TEST_CASE("a file's text goes into a text column as it is written", "[copy]") {
  const PeopleCopy project(GENERATE(as<std::optional<System>>{}, std::nullopt, System::MariaDb));
  project.to.create("t", "id INT, name VARCHAR(20) NOT NULL, day VARCHAR(20), other VARCHAR(9)");
  project.write("a.csv", "id,name,day\n1,1.10,31.01.2024\n2,,01.02.2024\n");
  project.write(
      "transforms/t.xml",
      R"(<transform><source name="s" file="a.csv"/><table connection="to"/></transform>)");
  for (int night = 0; night < 2; ++night) {
    project.copy();
    CHECK(project.rows("id, name, day") == "1|1.10|31.01.2024 2||01.02.2024");
  }
}

TEST_CASE("a value that the database would bend is rejected", "[copy]") {
  struct Bent {
    std::string type, good, bad;
  };
  const System system = GENERATE(System::MariaDb, System::Postgres);
  const std::vector<Bent> columns =
      system == System::MariaDb
          ? std::vector<Bent>{{"FLOAT(7,2)", "1.24", "1.239"},
                              {"TIME", "10:00:00", "10:00:00.7"},
                              {"ENUM('x','it''s')", "it's", "2"},
                              {"SET('x','y')", "x,y", "3"},
                              {"YEAR", "2024", "24"},
                              {"MEDIUMINT", "-8388608", "9000000"}}
          : std::vector<Bent>{{"time(1)", "10:00:00.7", "10:00:00.75"},
                              {"numeric(5,-2)", "1200", "1234"},
                              {"interval day", "1 year 2 days", "1 day 02:00:00"},
                              {"name", "a", std::string(70, 'a')},
                              {"uuid", "61f0c404-5cb3-11e7-907b-a6006ad3dba0", "zz"}};
  const CopyProject project(System::Sqlite, system);
  Strings stored;
  Strings texts;
  for (const Bent& column : columns) {
    stored.push_back(fmt::format("c{} {}", texts.size(), column.type));
    texts.push_back(fmt::format("c{} TEXT", texts.size()));
  }
  project.to.create("t", join(stored));
  project.from.create("s", join(texts));
  for (size_t bad = 0; bad <= columns.size(); ++bad) {
    const Strings row = spell_each(columns, [&](const Bent& column) {
      return enclose(&column == columns.data() + bad ? column.bad : column.good, '\'');
    });
    project.from.execute({fmt::format("INSERT INTO s VALUES ({})", join(row))});
  }
  project.set_copy(R"(max-errors="9")");
  CHECK(project.copy() == fmt::format("{} 1 0 {}", columns.size() + 1, columns.size()));
}

TEST_CASE("PostgreSQL's arrays and identity keys are upserted", "[copy]") {
  const CopyProject project(System::Postgres, System::Postgres);
  for (const auto& [db, table] : {std::pair(&project.from, "s"), std::pair(&project.to, "t")}) {
    db->create(table, "id INT GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n numeric[], w text[]");
  }
  project.from.execute(
      {R"(INSERT INTO s (n, w) VALUES ('{{0.10000000000000000001},{NULL}}', ARRAY['[a]', 'q"\', E'\n', 'NULL', NULL]))"});
  project.set_copy(R"(mode="upsert")");
  CHECK(project.copy() == "1 1 0 0");
  CHECK(project.copy() == "1 0 1 0");
  CHECK(project.to.lines("SELECT t::text FROM t") == project.from.lines("SELECT s::text FROM s"));
}

TEST_CASE("the oldest ClickHouse takes copies too", "[copy]") {
  const PeopleCopy project(System::Sqlite);
  const ClickHouseServer& server = ClickHouseServer::oldest();
  project.connect(project.from.connection(), server.connection());
  for (const char* mode : {"replace", "replace", "append"}) {
    project.set_copy(fmt::format(R"(name="copied" mode="{}")", mode));
    project.copy();
  }
  CHECK(server.query("SELECT count(), max(name) FROM copied") == "4\tBob");
}

TEST_CASE("replacing rows never cascades into other tables", "[copy]") {
  const PeopleCopy project(GENERATE(System::MariaDb, System::Postgres));
  project.to.execute(
      {"CREATE TABLE t (id INT PRIMARY KEY)",
       "CREATE TABLE child (id INT, FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE)"});
  CHECK_THAT(project.refused_copy(), Contains("would delete or change rows of child"));
}

TEST_CASE("a plain table feeds transforms and dictionaries, also within one SQLite file",
          "[copy]") {
  const PeopleCopy project(System::Sqlite, System::Sqlite);
  project.connect(project.from.connection(), project.from.connection());
  project.write(
      "transforms/u.xml",
      R"(<transform><source name="t" transform="t"/><dimension connection="to" key="id"/></transform>)");
  project.write("dictionaries/people.xml", R"(<dictionary from="t" key="id"/>)");
  project.succeed({"check"});
  project.succeed({"plan"});
  project.succeed({"run"});
  CHECK(project.from.value("SELECT count(*) FROM u") == "2");
  CHECK(project.succeed({"sql", "SELECT dictGet('people', 'name', 2)"}) == "Bob\n");
}

}  // namespace dimsmith::test
