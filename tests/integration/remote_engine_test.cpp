// The engine on a server, by its interface. remote_commands_test.cpp has it under the commands.

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "connectors/clickhouse/clickhouse_database.h"
#include "connectors/clickhouse/engine_server.h"
#include "data/server_query.h"
#include "engine/sql.h"
#include "support/clickhouse_cluster.h"
#include "support/engine.h"
#include "support/faulty_link.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;

constexpr const char* kEveryKind =
    "SELECT number AS `a.b`, NULL AS nothing, [] AS `_part`, toDateTime(number * 86400) AS time, "
    "toDateTime64('9999-12-31 23:59:59', 3, 'UTC') AS far, toLowCardinality('x\\0\\xff') AS low, "
    "[toLowCardinality(toNullable('a'))] AS lows, map('k', (1.5, [toDate32('1900-01-01')])) AS m, "
    "toDecimal256('1.25', 30) AS d, CAST('b', 'Enum8(\\'a\\' = 1, \\'b\\' = 2)') AS e, "
    "if(number = 1, NULL, toFixedString('z', 30)) AS f, nan AS n FROM numbers(3)";

std::string printed(Engine& engine, const Table& table) {
  return engine.run(fmt::format("SELECT *, toHour(time), 1 IN (NULL), NULL IN (NULL), toInt64(1) "
                                "FROM {} ORDER BY 1",
                                table.from),
                    "JSONCompactEachRowWithNamesAndTypes");
}

void read_all(RowStream& rows) {
  while (rows.next()) {
  }
}

TEST_CASE("a server's engine gives what the embedded one does", "[remote]") {
  const ClickHouseCluster& cluster = ClickHouseCluster::shared();
  const Connection connection = cluster.new_database();
  const auto embedded = new_engine();
  auto remote = new_engine(connection);
  {
    const Table local = embedded->materialize(kEveryKind);
    const std::string expected = printed(*embedded, local);
    const Table made = remote->materialize(kEveryKind);
    CHECK(made.rows == 3);
    CHECK(printed(*remote, made) == expected);

    const std::string all = "SELECT * FROM ";
    CHECK(printed(*remote, remote->stage(*embedded->query(all + local.from))) == expected);
    CHECK(printed(*remote, remote->stage(*remote->query(all + made.from))) == expected);
    CHECK(printed(*embedded, embedded->stage(*remote->query(kEveryKind))) == expected);

    const File file = File::temporary();
    for (const char* format : {"Native", "RowBinary"}) {
      const std::string plain = "SELECT * EXCEPT (nothing, `_part`) FROM " + made.from;
      CHECK(remote->write_file(plain, format, file.plain_path()) == 3);
      const std::string from =
          remote->read_file(file.plain_path(), format, sql::structure(remote->describe(plain)));
      CHECK(remote->texts(all + from + " ORDER BY 1") == remote->texts(plain + " ORDER BY 1"));
    }
  }

  const auto other = remote->new_session();
  remote->define("t", "SELECT 0");
  remote->define("t", "SELECT 1");
  other->define("t", "SELECT 2");
  other->set({{"join_use_nulls", "0"}});
  const std::string joined = "SELECT * FROM t LEFT JOIN (SELECT 5 AS x) AS u ON x = 1";
  CHECK(remote->run(joined, "CSV") == "1,\\N\n");
  CHECK(other->run(joined, "CSV") == "2,0\n");

  const std::string long_text(400'000, 'x');
  CHECK(remote->materialize(fmt::format("SELECT '{}' AS x", long_text)).rows == 1);
  CHECK_THROWS_WITH(remote->materialize("SELECT (1, NULL) AS pair"), Contains("column 'pair'"));
  const std::string failing = "SELECT number, throwIf(number = 900000, 'late') FROM numbers(1e6)";
  CHECK_THROWS_WITH(read_all(*remote->query(failing)), Contains("late"));
  CHECK_THROWS_WITH(remote->materialize(failing), Contains("late"));
  CHECK_THROWS_WITH(remote->run(failing, "TSV"), Contains("late"));

  remote.reset();
  wait_until("the tables to go", [&] { return cluster.staging_tables(connection) == 0; });
}

TEST_CASE("a table of the engine's server is read where it is, in UTC", "[remote]") {
  const ClickHouseCluster& cluster = ClickHouseCluster::shared();
  const Connection connection = cluster.new_database();
  ClickHouseDatabase database(connection);
  database.execute(
      "CREATE TABLE s ENGINE = MergeTree ORDER BY () AS SELECT toDateTime(0) AS a, "
      "toNullable(toDateTime64(0, 3)) AS b, toLowCardinality('x') AS c, [a] AS d");
  database.execute("CREATE VIEW v AS SELECT toDateTime(toHour(a) * 3600) AS a, b, c FROM s");
  const auto engine = new_engine(connection);
  const auto read = [&](const std::string& from, size_t columns) {
    Schema schema = database.describe(from);
    schema.resize(columns);
    const Table table = engine->stage_for_one_read(*database.read(schema, from, {}));
    return fmt::format("{} {}", contains(table.from, "dimsmith_stage") ? "copied" : "in place",
                       engine->run("SELECT toHour(a), toHour(b), c FROM " + table.from, "Values"));
  };
  CHECK(read("`s`", 3) == "in place (0,0,'x')");
  CHECK(read("`s`", 4) == "copied (0,0,'x')");
  // A source's own SQL is in the server's zone, as it is with the embedded engine.
  CHECK(read("`s` WHERE toHour(a) = 9", 3) == "copied (0,0,'x')");
  CHECK(read("`v`", 3) == "copied (9,0,'x')");
}

TEST_CASE("a statement may outlast the timeout, unless the server is gone", "[remote]") {
  Connection connection = ClickHouseCluster::shared().new_database();
  connection.timeout_seconds = 1;
  FaultyLink link(connection);
  const auto engine = new_engine(link.connection());
  CHECK(engine->materialize("SELECT sleep(2.6) AS x").rows == 1);
  link.fail_after(0, FaultyLink::Fault::Stall);
  CHECK_THROWS_WITH(engine->execute("SELECT 1"), Contains("did not answer in time"));
  link.fail_after(FaultyLink::kNever);
}

TEST_CASE("each node of a cluster gets all rows of some keys", "[remote]") {
  const ClickHouseCluster& cluster = ClickHouseCluster::shared();
  const Connection connection = cluster.new_database();
  for (const char* name : {"two", "mirror"}) {
    const auto engine = new_engine(connection, name);
    const Table found = engine->materialize_by_key(
        "SELECT number AS n, n % 500 AS k1, toString(k1) AS k2 FROM numbers(2000)", "k1, k2",
        [](const std::string& from) {
          return fmt::format("SELECT tcpPort() AS port, count() AS n FROM {} GROUP BY k1, k2",
                             from);
        });
    CHECK(found.rows == 500);
    CHECK(engine->run(
              fmt::format("SELECT count() > 200, min(n), max(n) FROM {} GROUP BY port", found.from),
              "Values") == "(1,4,4),(1,4,4)");
  }
  CHECK(cluster.staging_tables(connection) == 0);
}

TEST_CASE("the engine needs no more than the documented grants", "[remote]") {
  const ClickHouseCluster& cluster = ClickHouseCluster::shared();
  for (const size_t node : {0, 1}) cluster.node(node).query("CREATE DATABASE staging");
  Connection connection = cluster.node(0).connection();
  connection.user = "stager";
  connection.database = "staging";
  {
    const auto engine = new_engine(connection, "two");
    const Table rows = engine->stage(*new_engine()->query("SELECT number AS n FROM numbers(9)"));
    const auto all = [](const std::string& from) { return "SELECT * FROM " + from; };
    CHECK(engine->materialize_by_key(all(rows.from), "n", all).rows == 9);
  }
  CHECK(cluster.staging_tables(connection) == 0);
}

TEST_CASE("a server that cannot be the engine is refused by name", "[remote]") {
  const auto use = [](const Connection& connection, const std::string& cluster = {}) {
    new_engine(connection, cluster)->execute("SELECT 1");
  };
  Connection connection = ClickHouseCluster::shared().new_database();
  CHECK_THROWS_WITH(use(connection, "twoo"), Contains("no cluster 'twoo'; did you mean 'two'?"));
  CHECK_THROWS_WITH(use(connection, "pair"), Contains("lists one server twice"));
  connection.user = "reader";
  CHECK_THROWS_WITH(use(connection), Contains("must not be read-only"));
  CHECK_THROWS_WITH(use(ClickHouseServer::oldest().connection()),
                    Contains("it is ClickHouse 18.16.1, and <engine> needs 25.3 or later"));
  CHECK_THROWS_WITH(clickhouse::hash_function_for("25.2.1.3"), Contains("needs 25.3"));
  CHECK(clickhouse::hash_function_for("25.10.1") == "murmurHash3_128");
  CHECK(clickhouse::hash_function_for("26.1.2") == "murmurHash3_128");
  CHECK(clickhouse::hash_function_for("26.2.1") == "xxh3_128");
}

}  // namespace
}  // namespace dimsmith::test
