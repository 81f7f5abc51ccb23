// What a dimension on ClickHouse needs beyond the tests that all targets share.

#include <future>

#include <catch2/catch.hpp>
#include <sys/stat.h>

#include "base/error.h"
#include "connectors/clickhouse/client.h"
#include "connectors/clickhouse/table_writer.h"
#include "connectors/registry.h"
#include "data/batch_builder.h"
#include "data/row_cursor.h"
#include "data/server_query.h"
#include "support/clickhouse_server.h"
#include "support/dimension_project.h"
#include "support/faulty_link.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;
using Creation = Evolution::Creation;
using Mode = PlainTable::Mode;
using Test = Condition::Test;

const Column kRowId{"id", Type::integer(64)};
const Column kStep{"step", Type::integer(64)};
const Column kText{"text", Type::text()};
const TableName kShared{.name = "shared", .owner_column = "text"};

ChangeSet nothing_more() { return {}; }

Rows given_rows(const Schema& columns, const std::vector<TextRow>& rows) {
  return [=] { return stream_of(columns, rows); };
}

std::unique_ptr<Target> locked(const Connection& connection, const std::string& table = "t") {
  std::unique_ptr<Target> target = open_target(connection, Access::Write);
  REQUIRE(target->lock(table, 30));
  return target;
}

void copy_into(const Connection& connection, const PlainTable& table, const Rows& rows) {
  clickhouse::open_writer(connection, table, "test", Access::Write)->write({}, *rows(), [] {});
}

/// Takes a table of one row, its own companion, and its share of another to that step.
ChangeSet step_of(const Target& target, int step, const std::string& table = "t") {
  const std::string number = std::to_string(step);
  const Evolution made{Creation::IfMissing, target.columns_for({kRowId, kStep, kText}), {}, {"id"}};
  ChangeSet changes;
  for (const TableName& name : {TableName{table}, TableName{"events_" + table}, kShared}) {
    changes.push_back({.table = name,
                       .evolution = made,
                       .deletes = {{{{kText, Test::Equal, table}}}},
                       .inserts = {given_rows({kRowId, kStep, kText}, {{"1", number, table}})}});
  }
  return changes;
}

/// The steps that those three are at, as dimsmith reads them.
std::string steps_in(Target& target, const std::string& table = "t") {
  std::string steps;
  for (const TableName& name : {TableName{table}, TableName{"events_" + table}, kShared}) {
    for (const TextRow& row :
         read_as_text(*target.read(name, {kStep}, {{{kText, Test::Equal, table}}})))
      steps += *row[0] + " ";
  }
  return steps;
}

std::string all_at(int step) { return fmt::format("{0} {0} {0} ", step); }

std::string tables_in(const TestDatabase& db) {
  return join(
      db.lines("SELECT name FROM system.tables WHERE database = currentDatabase() ORDER BY name"),
      " ");
}

/// The files that hold a partition's texts.
std::vector<ino_t> files_of(const TestDatabase& db, int partition) {
  std::vector<ino_t> files;
  for (const std::string& part : db.lines(fmt::format(
           "SELECT path FROM system.parts WHERE database = currentDatabase() AND table = 't' AND "
           "active AND partition_id = '{}' AND part_type = 'Wide' ORDER BY rows",
           partition))) {
    struct stat found {};
    REQUIRE(stat((part + "text.bin").c_str(), &found) == 0);
    files.push_back(found.st_ino);
  }
  return files;
}

}  // namespace

TEST_CASE("a large table is changed inside its server, and is not copied", "[chtarget]") {
  const TestDatabase db(System::ClickHouse);
  const std::unique_ptr<Target> target = locked(db.connection());
  const auto served = [&](const Schema& columns, const std::string& select) -> Rows {
    return [=, &db] {
      return std::make_unique<ServerRows>(ServerQuery{db.connection().account(), select}, columns,
                                          []() -> RowStreamPtr { fail("rows travelled"); });
    };
  };
  const auto ids = [&](int from, int count) {
    return fmt::format("SELECT toInt64(number) FROM numbers({}, {})", from, count);
  };
  const auto hidden = [&] {
    return db.value(
        "SELECT * FROM (SELECT countIf(NOT _row_exists) AS n FROM t SETTINGS apply_deleted_mask = "
        "0)");
  };
  const Condition active{kStep, Test::NullOrAtLeast, "1"};
  target->commit({{.table = {"t"},
                   .evolution = {.creation = Creation::Atomic,
                                 .added = target->columns_for({kRowId, kStep, kText}),
                                 .primary_key = {"id"},
                                 .active = active},
                   .inserts = {served({kRowId, kStep, kText},
                                      "SELECT toInt64(number), toInt64(number < 30000), "
                                      "repeat(toString(number), 200) FROM numbers(50000)")}}},
                 nothing_more);
  const auto definition = [&] {
    return db.value(
        "SELECT create_table_query FROM system.tables WHERE database = currentDatabase()");
  };
  const std::string made = definition();
  const std::vector open_files = files_of(db, 1);
  const std::vector closed_files = files_of(db, 0);
  REQUIRE((open_files.size() == 1 && closed_files.size() == 1));

  const auto close = [&](int from, int count) {
    target->commit(
        {{.table = {"t"},
          .updates = {served({kRowId, kStep},
                             fmt::format("SELECT *, toInt64(0) FROM ({})", ids(from, count)))}}},
        nothing_more);
  };
  close(0, 1000);
  target->commit({{.table = {"t"}, .deletes = {{.among = served({kRowId}, ids(1000, 1000))}}}},
                 nothing_more);
  CHECK(files_of(db, 1) == open_files);
  CHECK(files_of(db, 0) == closed_files);
  CHECK(hidden() == "2000");
  CHECK(definition() == made);
  const std::string summary =
      "SELECT count() AS n, sum(step) AS s, countIf(text = repeat(toString(id), 200)) AS t FROM t";
  CHECK(db.value(summary) == "49000|28000|49000");

  const Filter some{{active}, served({kRowId}, ids(0, 2002))};
  const RowStreamPtr rows = target->read({"t"}, {kRowId}, some);
  REQUIRE(rows->server_query() != nullptr);
  CHECK(rows->server_query()->server == db.connection().account());
  CHECK(ClickHouseServer::recent().query(rows->server_query()->select) == "2000\n2001");
  CHECK(read_as_text(*rows).size() == 2);
  CHECK(target->checksum({"t"}, {kText}, some).rows == 2);

  SECTION("hidden rows do not pile up") {
    close(2000, 2500);
    CHECK(db.value(summary) == "49000|25500|49000");
  }
  SECTION("nor do small parts") {
    const Rows again =
        served({kRowId, kStep, kText}, "SELECT toInt64(1000), toInt64(1), repeat('1000', 200)");
    target->commit({{.table = {"t"}, .inserts = {again, again, again}}}, nothing_more);
    target->commit({{.table = {"t"}, .deletes = {{{{kRowId, Test::Equal, "1000"}}}}}},
                   nothing_more);
    CHECK(db.value(summary) == "49000|28000|49000");
    CHECK(db.lines("SELECT name FROM system.parts WHERE database = currentDatabase() AND active "
                   "AND partition_id = '1'")
              .size() <= 2);
    CHECK(files_of(db, 1) == open_files);
    return;
  }
  SECTION("an erasure leaves none") {
    target->commit(
        {{.table = {"t"}, .deletes = {{{{kRowId, Test::Equal, "5000"}}}}, .erases = true}},
        nothing_more);
    CHECK(db.value(summary) == "48999|27999|48999");
  }
  CHECK(hidden() == "0");
  CHECK(files_of(db, 0) == closed_files);
  CHECK(tables_in(db) == "t");
}

TEST_CASE("a query is run under its settings, and only on its own server", "[chtarget]") {
  const TestDatabase db(System::ClickHouse);
  const std::unique_ptr<Target> target = locked(db.connection());
  const auto from = [&](const std::string& server) -> Rows {
    return [=] {
      return std::make_unique<ServerRows>(
          ServerQuery{
              server, "SELECT toInt64(getSetting('max_block_size'))", {{"max_block_size", "77"}}},
          Schema{kRowId}, given_rows({kRowId}, {{"5"}}));
    };
  };
  const Rows here = from(db.connection().account());
  target->commit({{.table = {"t"},
                   .evolution = {Creation::Atomic, target->columns_for({kRowId})},
                   .inserts = {here, from("other")}}},
                 nothing_more);
  CHECK(db.lines("SELECT id FROM t ORDER BY id") == Strings{"5", "77"});
  CHECK(read_as_text(*target->read({"t"}, {kRowId}, {.among = here})) ==
        std::vector<TextRow>{{"77"}});
  CHECK(read_as_text(*target->read({"t"}, {kRowId}, {.among = from("other")})) ==
        std::vector<TextRow>{{"5"}});
}

TEST_CASE("wherever a switch is cut, a table and its companions agree", "[chtarget][cut]") {
  const TestDatabase db(System::ClickHouse);
  FaultyLink link(db.connection());
  const auto commit = [&](int step, uint64_t bytes) {
    link.fail_after(FaultyLink::kNever);
    const std::unique_ptr<Target> target = locked(link.connection());
    uint64_t before = 0;
    target->commit(step_of(*target, step), [&] {
      before = link.bytes_passed();
      if (bytes != FaultyLink::kNever) link.fail_after_more(bytes);
      return ChangeSet();
    });
    return link.bytes_passed() - before;
  };
  commit(0, FaultyLink::kNever);
  const uint64_t whole = commit(0, FaultyLink::kNever);
  const int cuts = 2 * rounds("DIMSMITH_CUTS", 6);
  int step = 0;
  int unfinished = 0;
  for (int cut = 0; cut < cuts; ++cut) {
    CAPTURE(cut);
    bool has_failed = false;
    try {
      commit(step + 1, whole * cut / cuts);
    } catch (const Error& error) {
      CHECK_THAT(error.what(), Contains("connection 'test'"));
      has_failed = true;
    }
    // The server may still be running the last statement.
    wait_until("the switch to end", [&] {
      return db.value(
                 "SELECT count() AS n FROM system.processes WHERE query_id LIKE "
                 "'dimsmith_switch%'") == "0";
    });
    const std::string read = steps_in(*open_target(db.connection(), Access::Read));
    if (!has_failed || read != all_at(step)) ++step;
    REQUIRE(read == all_at(step));
    const std::string stored =
        "SELECT step FROM shared UNION DISTINCT SELECT step FROM events_t UNION DISTINCT SELECT "
        "step FROM t";
    unfinished += static_cast<int>(db.lines(stored).size() > 1);
    link.fail_after(FaultyLink::kNever);
    locked(db.connection());
    REQUIRE(db.lines(stored) == Strings{std::to_string(step)});
    REQUIRE(tables_in(db) == "events_t shared t");
  }
  CHECK((unfinished > 0 && step < cuts));
}

TEST_CASE("a load does not switch over what others did meanwhile", "[chtarget]") {
  const TestDatabase db(System::ClickHouse);
  const std::unique_ptr<Target> target = locked(db.connection());
  target->commit(step_of(*target, 1), nothing_more);
  const auto commit_during = [&](const std::function<void()>& event) {
    target->commit(step_of(*target, 2), [&] {
      event();
      return ChangeSet();
    });
  };
  for (const char* edit : {"INSERT INTO t VALUES (2, 0, 'x')", "UPDATE t SET step = 7 WHERE id = 2",
                           "ALTER TABLE t ADD COLUMN more Int8"}) {
    CHECK_THROWS_WITH(commit_during([&] { db.execute({edit}); }),
                      Contains("changed by someone else"));
  }
  const auto end_lock = [&] {
    db.execute(
        {"KILL QUERY WHERE query_id LIKE 'dimsmith-lock-%' AND current_database = "
         "currentDatabase() SYNC"});
  };
  CHECK_THROWS_WITH(commit_during(end_lock), Contains("the lock on table 't' was lost"));
  CHECK(steps_in(*target) == all_at(1));

  REQUIRE(target->lock("t", 0));
  CHECK_THROWS(commit_during([&] {
    end_lock();
    const std::unique_ptr<Target> other = locked(db.connection());
    other->commit(step_of(*other, 3), nothing_more);
  }));
  CHECK(steps_in(*target) == all_at(3));
  CHECK(tables_in(db) == "events_t shared t");
}

TEST_CASE("tables are loaded side by side, and readers see whole loads", "[chtarget]") {
  const TestDatabase db(System::ClickHouse);
  constexpr int kSteps = 5;
  const auto load = [&](const std::string& table, int first, int last) {
    const std::unique_ptr<Target> target = open_target(db.connection(), Access::Write);
    for (int step = first; step <= last; ++step)
      target->commit(step_of(*target, step, table), nothing_more);
  };
  load("a", 0, 0);
  std::array loads = {std::async(std::launch::async, load, "a", 1, kSteps),
                      std::async(std::launch::async, load, "b", 0, kSteps)};
  const std::unique_ptr<Target> reader = open_target(db.connection(), Access::Read);
  while (loads[0].wait_for(std::chrono::milliseconds(5)) != std::future_status::ready) {
    REQUIRE(db.value("SELECT count() AS n FROM a") == "1");
    REQUIRE(reader->checksum({"a"}, {kStep}, {}).rows == 1);
    REQUIRE(read_as_text(*reader->read(kShared, {kStep}, {{{kText, Test::Equal, "a"}}})).size() ==
            1);
  }
  for (auto& each : loads) each.get();
  CHECK(steps_in(*reader, "a") + steps_in(*reader, "b") == all_at(kSteps) + all_at(kSteps));
}

TEST_CASE("what cannot be swapped safely is refused by name", "[chtarget]") {
  const TestDatabase db(System::ClickHouse);
  const ClickHouseServer& server = ClickHouseServer::recent();
  CHECK_THROWS_WITH(locked(ClickHouseServer::oldest().connection()),
                    Contains("ClickHouse 18.16.1 cannot hold a dimension"));
  Connection ordinary = db.connection();
  ordinary.database += "_old";
  clickhouse::Client(db.connection())
      .run("CREATE DATABASE " + ordinary.database + " ENGINE = Ordinary",
           {{"allow_deprecated_database_ordinary", "1"}});
  CHECK_THROWS_WITH(locked(ordinary), Contains("has the engine Ordinary"));
  CHECK_THROWS_WITH(locked(server.connection()), Contains("has the engine Overlay"));

  db.execute({"CREATE TABLE folding (id Int64 NOT NULL) ENGINE = ReplacingMergeTree ORDER BY id",
              "CREATE TABLE t (id Int64 NOT NULL) ORDER BY id", "CREATE TABLE busy AS t",
              "CREATE MATERIALIZED VIEW fed TO folding AS SELECT id FROM t",
              "INSERT INTO busy VALUES (1)", "SYSTEM STOP MERGES busy"});
  db.execute({"ALTER TABLE busy DELETE WHERE id = 1 SETTINGS mutations_sync = 0"});
  const std::unique_ptr<Target> target = locked(db.connection(), "busy");
  CHECK_THROWS_WITH(target->describe("folding"), Contains("is a ReplacingMergeTree table"));
  CHECK_THROWS_WITH(target->describe("t"), Contains("a materialized view reads table 't'"));
  CHECK_THROWS_WITH(
      target->commit({{.table = {"busy"}, .inserts = {given_rows({kRowId}, {{"2"}})}}},
                     nothing_more),
      Contains("a mutation that is not done"));

  Connection policed = db.connection();
  policed.user = "loader";
  policed.database = "loaded";
  server.query("CREATE DATABASE IF NOT EXISTS loaded");
  server.query(
      "CREATE TABLE loaded.policed ORDER BY id AS SELECT toInt64(number) AS id FROM numbers(3)");
  CHECK_THROWS_WITH(
      locked(policed, "policed")
          ->commit({{.table = {"policed"}, .deletes = {{{{kRowId, Test::Equal, "1"}}}}}},
                   nothing_more),
      Contains("a row policy hides them"));
  CHECK_THROWS_WITH(
      locked(policed, "policed")
          ->commit({{.table = {"policed"}, .inserts = {given_rows({kRowId}, {{"2"}})}}},
                   nothing_more),
      Contains("a row policy hides them"));
  CHECK_THROWS_WITH(copy_into(policed, {.name = "policed", .mode = Mode::Upsert, .key = {"id"}},
                              given_rows({kRowId}, {{"1"}})),
                    Contains("a row policy hides them"));
  CHECK(server.query("SELECT count() FROM loaded.policed") == "3");

  db.execute({"CREATE TABLE parted (id Int64 NOT NULL) PARTITION BY id ORDER BY id",
              "INSERT INTO parted VALUES (1), (2)", "ALTER TABLE parted DETACH PARTITION 1"});
  const Rows third = given_rows({kRowId}, {{"3"}});
  CHECK_THROWS_WITH(locked(db.connection(), "parted")
                        ->commit({{.table = {"parted"}, .inserts = {third}}}, nothing_more),
                    Contains("has 1 detached part"));
  for (const Mode mode : {Mode::Replace, Mode::Upsert}) {
    CHECK_THROWS_WITH(
        copy_into(db.connection(), {.name = "parted", .mode = mode, .key = {"id"}}, third),
        Contains("has 1 detached part"));
  }
  db.execute({"ALTER TABLE parted ATTACH PARTITION 1"});
  CHECK(db.lines("SELECT id FROM parted ORDER BY id") == Strings{"1", "2"});
}

TEST_CASE("rows that others drop during a load stay away, and merges do not matter", "[chtarget]") {
  const TestDatabase db(System::ClickHouse);
  const std::string ttl = GENERATE("", " TTL toDate('2100-01-01') + id");
  db.execute({"CREATE TABLE t (id Int64 NOT NULL) PARTITION BY id % 3 ORDER BY id" + ttl,
              "SYSTEM STOP MERGES t", "INSERT INTO t VALUES (1), (2), (3)",
              "INSERT INTO t VALUES (4), (5), (6)"});
  const std::unique_ptr<Target> target = locked(db.connection());
  const auto commit_during = [&](const Strings& statements) {
    target->commit({{.table = {"t"}, .inserts = {given_rows({kRowId}, {{"9"}})}}}, [&] {
      db.execute(statements);
      return ChangeSet();
    });
  };
  commit_during({"SYSTEM START MERGES t", "OPTIMIZE TABLE t FINAL"});
  db.execute({"DELETE FROM t WHERE id = 4"});
  commit_during({"OPTIMIZE TABLE t FINAL"});
  CHECK(db.value("SELECT count() AS n FROM t") == "7");
  for (const char* drop : {"ALTER TABLE t DROP PARTITION 1", "TRUNCATE TABLE t"})
    CHECK_THROWS_WITH(commit_during({drop}), Contains("changed by someone else"));
  CHECK(db.value("SELECT count() AS n FROM t") == "0");
}

TEST_CASE("an update computes only the MATERIALIZED columns that it bears on", "[chtarget]") {
  const TestDatabase db(System::ClickHouse);
  const clickhouse::Client client(db.connection());
  client.run(R"(CREATE TABLE t (id Int64, step Int64, u UUID MATERIALIZED generateUUIDv4(),
      tag String MATERIALIZED concat('step ', toString(id + rand())), twice ALIAS step * 2,
      more Int64 MATERIALIZED twice + 1, most Int64 MATERIALIZED more + 1) ORDER BY id)");
  client.run("INSERT INTO t VALUES (1, 1)");
  const std::string before = client.run("SELECT u, tag FROM t");
  locked(db.connection())
      ->commit({{.table = {"t"}, .updates = {given_rows({kRowId, kStep}, {{"1", "5"}})}}},
               nothing_more);
  CHECK(client.run("SELECT u, tag FROM t") == before);
  CHECK(client.run("SELECT step, more, most FROM t") == "5\t11\t12\n");
}

TEST_CASE("a profile's time zone and limits do not reach the table or its lock", "[chtarget]") {
  const TestDatabase db(System::ClickHouse);
  const clickhouse::Client client(db.connection());
  client.run("CREATE TABLE t (id Int64, at DateTime64(0)) PARTITION BY toYYYYMMDD(at) ORDER BY id");
  Connection abroad = db.connection();
  abroad.user = "abroad";
  // The instant is on the 2nd in UTC, and on the 1st in the profile's zone, where 0 is at 19:00.
  const Schema columns = {kRowId, {"at", Type::parse("DateTime64(0)")}};
  const auto served = [&](int id, const clickhouse::Settings& settings) -> Rows {
    return [=] {
      return std::make_unique<ServerRows>(
          ServerQuery{
              abroad.account(),
              fmt::format("SELECT toInt64({} + toHour(toDateTime(0))), toDateTime64(1767319200, 0)",
                          id),
              settings},
          columns, []() -> RowStreamPtr { fail("rows travelled"); });
    };
  };
  const auto filed = [&] {
    return client.run(
        "SELECT min(_partition_id = toString(toYYYYMMDD(at))), arraySort(groupArray(id)) FROM t");
  };
  locked(abroad)->commit(
      {{.table = {"t"}, .inserts = {served(0, {}), served(1, {{"session_timezone", "UTC"}})}}},
      nothing_more);
  CHECK(filed() == "1\t[1,19]\n");
  copy_into(abroad, {.name = "t", .mode = Mode::Upsert, .key = {"id"}}, served(1, {}));
  CHECK(filed() == "1\t[1,19,20]\n");
  copy_into(abroad, {.name = "t", .mode = Mode::Replace}, served(2, {}));
  copy_into(abroad, {.name = "t", .mode = Mode::Append}, served(3, {}));
  CHECK(filed() == "1\t[21,22]\n");
}

TEST_CASE("an adopted ClickHouse table keeps its definition and its types", "[chtarget]") {
  const DimensionProject project(System::ClickHouse);
  const clickhouse::Client client(project.db.connection());
  client.run(R"(CREATE TABLE d (
      tk UInt32, version UInt16, time_start DateTime('Europe/Berlin'), time_end Nullable(DateTime),
      id UUID, kind Enum8('a' = 1, 'b' = 2), city LowCardinality(String) COMMENT 'where' CODEC(ZSTD(3)),
      tags Array(String), n Int16, loud String MATERIALIZED upper(city), twice ALIAS n * 2,
      INDEX by_city city TYPE bloom_filter GRANULARITY 1, PROJECTION by_n (SELECT * ORDER BY n))
    ENGINE = MergeTree PARTITION BY kind ORDER BY (id, n) SETTINGS index_granularity = 1024 COMMENT 'ours')");
  const std::string id = "00000000-0000-0000-0000-000000000007";
  client.run(fmt::format(
      "INSERT INTO d VALUES (1, 1, '2020-01-01 00:00:00', NULL, '{}', 'a', 'Leeds', ['x'], 1)",
      id));
  const std::string definition = client.run("SHOW CREATE TABLE d");
  const auto select = [&](const std::string& kind, const std::string& city,
                          const std::string& n = "toInt16(1)") {
    project.set_select(
        fmt::format(
            "SELECT toUUID('{}') AS id, '{}' AS kind, '{}' AS city, ['x', city] AS tags, {} AS n",
            id, kind, city, n),
        R"(key="id")",
        R"(<column name="city" on-change="overwrite"/><column name="tags" on-change="overwrite"/>)");
  };
  select("a", "York");
  CHECK(project.load(1) == "0 0 1 0 0");
  select("b", "Hull");
  CHECK(project.load(2) == "0 1 0 0 0");
  select("c", "Hull");
  CHECK_THAT(project.refused_load(3), Contains("column 'kind' holds 'c'"));
  CHECK(client.run("SHOW CREATE TABLE d") == definition);
  select("b", "Hull", "toInt32(70000)");
  CHECK(project.load(3) == "0 1 0 0 0");
  CHECK(client.run("SHOW CREATE TABLE d") == replace_all(definition, "`n` Int16", "`n` Int32"));
  CHECK(
      client.run("SELECT kind, loud, tags, twice, toString(time_end, 'UTC') FROM d ORDER BY tk") ==
      "a\tYORK\t['x','York']\t2\t2026-01-02 00:00:00\n"
      "b\tHULL\t['x','Hull']\t2\t2026-01-03 00:00:00\n"
      "b\tHULL\t['x','Hull']\t140000\t\\N\n");

  // A load that changes nothing leaves the table itself in place, and looking needs no right to
  // write.
  const std::string uuid =
      "SELECT uuid FROM system.tables WHERE database = currentDatabase() AND name = 'd'";
  const std::string before = client.run(uuid);
  CHECK(project.load(4) == "0 0 0 0 1");
  CHECK(client.run(uuid) == before);
  Connection reader = project.db.connection();
  reader.user = "reader";
  project.write("dimsmith.xml", "<project>" + TestDatabase::xml(reader, "db") + "</project>");
  select("a", "Hull", "toInt32(1)");
  CHECK(counts_in(project.succeed({"plan", "--json"})) == "0 1 0 0 0");
  CHECK_THAT(project.succeed({"history", "t", id}), Contains("70000"));
  project.succeed({"status"});
}

}  // namespace dimsmith::test
