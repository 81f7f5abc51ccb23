// The commands with <engine>, on a real cluster of two nodes.

#include <csignal>
#include <regex>

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "connectors/clickhouse/client.h"
#include "support/clickhouse_cluster.h"
#include "support/dimension_project.h"
#include "support/faulty_link.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;

/// Runs SQL in that connection's database, as a user with an ordinary profile.
std::string query(Connection connection, const std::string& sql) {
  connection.user = "publisher";
  return std::string(trim(clickhouse::Client(connection).run(sql)));
}

/// All that the commands print and store, for a dimension and a copy of a table, a file and a
/// table of ClickHouse.
Strings tell_story(const std::string& engine) {
  const Connection shop = ClickHouseCluster::shared().new_database();
  query(shop,
        "CREATE TABLE visit ENGINE = MergeTree ORDER BY id AS SELECT toInt64(number) AS id, "
        "toDateTime(1767306000 + number) AS seen FROM numbers(3)");
  const DimensionProject project(System::Sqlite);
  project.write("dimsmith.xml", fmt::format("<project>{}{}{}</project>", project.db.xml("db"),
                                            TestDatabase::xml(shop, "shop"),
                                            engine.empty() ? "" : engine_xml(shop, engine)));
  project.db.execute({"CREATE TABLE s (id INTEGER NOT NULL, name VARCHAR(20), city INTEGER)",
                      "INSERT INTO s VALUES (1, 'Ann', 1), (2, 'Bob', 2), (3, NULL, 9)"});
  project.write("city.csv", "id,name,founded\n1,Leeds,1207-01-01\n2,Zürich,\n");
  project.set_transform(
      R"(<source name="s" connection="db" table="s"/><source name="city" file="city.csv"/>
         <source name="visit" connection="shop" table="visit"/>
         <select>SELECT s.id, s.name, c.name AS city, toDate32(seen) AS day, NULL AS spare FROM s
           LEFT JOIN city c ON c.id = s.city LEFT JOIN visit v ON v.id = s.id</select>
         <check name="has-city" severity="warn">SELECT id FROM result WHERE city IS NULL</check>)");
  project.write("transforms/u.xml",
                R"(<transform><source name="t" transform="t" rows="history"/>
                   <table connection="db" name="copied"/></transform>)");
  project.write("dictionaries/d.xml", R"(<dictionary from="t" rows="history"/>)");

  Strings told;
  const auto tell = [&](const Strings& arguments) {
    const Outcome outcome = project.run(arguments);
    static const std::regex kVaries(R"("seconds":[0-9.e-]+|[0-9.]+ s\b|def=\w+|[0-9a-f]{32,})");
    told.push_back(std::regex_replace(
        fmt::format("{} {}{}", outcome.exit_code, outcome.out, outcome.err), kVaries, ""));
  };
  const auto tell_stored = [&] {
    for (const char* select :
         {"SELECT * FROM d ORDER BY tk", "SELECT * FROM copied ORDER BY tk",
          "SELECT sql FROM sqlite_master WHERE type = 'table' ORDER BY name"}) {
      told.push_back(join(project.db.lines(select), "\n"));
    }
    tell({"sql", "SELECT * FROM dictionary('d') ORDER BY ALL"});
  };
  tell({"check"});
  tell({"run", "--json", "--at", january(1)});
  project.db.execute({"UPDATE s SET city = 2 WHERE id = 1", "DELETE FROM s WHERE id = 2",
                      "INSERT INTO s VALUES (4, 'Dee', 1)"});
  tell({"plan", "t", "--at", january(2)});
  tell({"run", "--json", "--at", january(2)});
  tell({"history", "t", "1", "--json"});
  tell_stored();
  tell({"undo", "t"});
  tell({"erase", "t", "3"});
  tell({"publish"});
  project.db.execute({"INSERT INTO s VALUES (4, 'Twin', 1)"});
  tell({"load", "t", "--at", january(3)});
  tell_stored();
  CHECK(ClickHouseCluster::shared().staging_tables(shop) == 0);
  return told;
}

TEST_CASE("the commands give the same results on a cluster", "[remote]") {
  const Strings embedded = tell_story("");
  const Strings remote = tell_story("two");
  CHECK(counts_in(embedded.at(3)) == "1 1 0 1 1");
  CHECK_THAT(embedded.at(12), Contains("duplicate key"));
  for (size_t i = 0; i < embedded.size(); ++i) CHECK(remote.at(i) == embedded[i]);
}

/// Its source `s`, its dimension `d` and its engine are in one database of the cluster.
struct AllInClickHouse : TestProject {
  explicit AllInClickHouse(int rows) {
    sql(
        fmt::format("CREATE TABLE s ENGINE = MergeTree ORDER BY id AS SELECT number AS id, "
                    "hex(randomString(500)) AS text FROM numbers({})",
                    rows));
  }

  void configure(const Connection& through, const std::string& cluster_name = {}) const {
    write("dimsmith.xml", "<project>" + engine_xml(through, cluster_name) + "</project>");
  }

  void select(const std::string& select, const std::string& target = kDimension) const {
    write("transforms/t.xml",
          fmt::format(
              R"(<transform><source name="s" connection="engine" table="s"/>{}{}</transform>)",
              select.empty() ? "" : "<select>" + select + "</select>", target));
  }

  std::string sql(const std::string& statement) const { return query(connection, statement); }
  int staging_tables() const { return cluster.staging_tables(connection); }
  uint64_t bytes_inserted() const {
    return std::stoull(sql("SELECT sum(value) FROM system.events WHERE event = 'InsertedBytes'"));
  }

  static constexpr const char* kDimension =
      R"(<dimension connection="engine" table="d" key="id"/>)";
  const ClickHouseCluster& cluster = ClickHouseCluster::shared();
  Connection connection = cluster.new_database();
};

TEST_CASE("no rows pass through dimsmith if all is on the engine's server", "[remote]") {
  constexpr int kRows = 20'000;  // Of 1,000 bytes each.
  AllInClickHouse project(kRows);
  FaultyLink link(project.connection);
  project.configure(link.connection());
  project.environment["LD_DEBUG"] = "files";
  const auto load = [&](int day) {
    const uint64_t before = link.bytes_passed();
    const Outcome outcome = project.run({"load", "--json", "--at", january(day)});
    INFO(outcome.out);
    REQUIRE(outcome.exit_code == 0);
    CHECK(contains(outcome.err, "libcurl"));
    CHECK(!contains(outcome.err, "libchdb"));
    // The statements and their answers, and the hashes and times of the keys that changed.
    CHECK(link.bytes_passed() - before < 1'000'000);
    return counts_in(outcome.out);
  };

  project.select("");
  CHECK(load(1) == "20000 0 0 0 0");
  project.sql(
      "ALTER TABLE s UPDATE text = lower(text) WHERE id < 1500 SETTINGS mutations_sync = 1");
  CHECK(load(2) == "0 1500 0 0 18500");
  CHECK(project.sql("SELECT count(), uniqExact(text) FROM d") == "21500\t21500");
  CHECK(!fs::exists(project.path(".dimsmith/cache")));

  project.select("", R"(<table connection="engine" name="copied"/>)");
  CHECK(load(3) == "20000 0 0 0 0");
  CHECK(project.sql("SELECT count() FROM copied WHERE (id, text) IN s") == "20000");

  project.select("SELECT id, left(text, 2) AS text FROM s",
                 R"(<dimension connection="engine" table="short" key="id"/>)");
  const uint64_t inserted = project.bytes_inserted();
  CHECK(load(4) == "20000 0 0 0 0");
  CHECK(project.bytes_inserted() - inserted < kRows * 500);
  CHECK(project.staging_tables() == 0);
}

TEST_CASE("both nodes compare a share, and with one down nothing changes", "[remote]") {
  const AllInClickHouse project(1000);
  project.configure(project.connection, "two");
  project.select("");
  project.succeed({"load", "--at", january(1)});
  project.sql("DELETE FROM s WHERE id < 10");
  project.sql("INSERT INTO s SELECT number, 'new' FROM numbers(5, 5)");

  ClickHouseServer& second = project.cluster.node(1);
  second.stop();
  const Outcome refused = project.run({"load", "--at", january(2)});
  second.start();
  CHECK(refused.exit_code == 1);
  CHECK_THAT(refused.err,
             Contains(fmt::format("the node 127.0.0.1:{} of cluster 'two' does not answer",
                                  second.tcp_port())));
  CHECK(project.sql("SELECT count(), uniqExact(time_end) FROM d") == "1000\t1");

  const Outcome night = project.run({"load", "--json", "--verbose", "--at", january(2)});
  INFO(night.err);
  CHECK(counts_in(night.out) == "0 5 0 5 990");
  int shared = 0;
  for (const size_t node : {0, 1}) {
    const std::string said =
        fmt::format(":{}) has a share of ", project.cluster.node(node).connection().port);
    const int share = std::stoi(night.err.substr(night.err.find(said) + said.size()));
    CHECK(share > 800);
    shared += share;
  }
  CHECK(shared == 1000 + 995);
  CHECK(project.staging_tables() == 0);
}

TEST_CASE("staging tables go with their run, however it ends, and not before", "[remote]") {
  const AllInClickHouse project(1);
  project.configure(project.connection);
  project.select("SELECT sleepEachRow(0.1) AS slow FROM numbers(1000) SETTINGS max_block_size = 1",
                 "");
  const TestProject other;
  other.write("dimsmith.xml", project.read("dimsmith.xml"));
  other.write("transforms/t.xml",
              R"(<transform><source name="s" connection="engine" table="s"/></transform>)");
  const auto running = [&](std::string_view condition) {
    return project.sql(
        fmt::format("SELECT count() FROM system.processes WHERE current_database = "
                    "currentDatabase() AND {}",
                    condition));
  };
  constexpr std::string_view kInsert = "query LIKE 'INSERT%sleepEachRow%'";
  constexpr std::string_view kSleeper = "query_id LIKE 'dimsmith-run-%'";
  const auto start = [&] {
    std::unique_ptr<Process> load = project.start({"load"});
    wait_until("the SELECT to run", [&] { return running(kInsert) == "1"; });
    return load;
  };

  std::unique_ptr<Process> load = start();
  project.sql("KILL QUERY WHERE current_database = currentDatabase() AND " + std::string(kSleeper));
  other.succeed({"load"});
  CHECK(project.staging_tables() == 1);
  load->signal(SIGSTOP);
  other.succeed({"load"});
  CHECK(project.staging_tables() == 1);
  load->signal(SIGCONT);
  load->signal(SIGINT);
  CHECK(load->wait().err == "error: interrupted; not loaded: t\n");
  CHECK(project.staging_tables() == 0);
  CHECK(running(kInsert) == "0");

  start()->signal(SIGKILL);
  wait_until("the server to notice", [&] { return running(kSleeper) == "0"; });
  CHECK(project.staging_tables() == 1);
  other.succeed({"load"});
  CHECK(project.staging_tables() == 0);
  CHECK(running(kInsert) == "0");
}

}  // namespace
}  // namespace dimsmith::test
