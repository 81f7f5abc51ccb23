// Each message lands exactly once, whatever fails.

#include <csignal>
#include <random>

#include <catch2/catch.hpp>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "support/faulty_link.h"
#include "support/kafka_project.h"
#include "support/project_files.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;

std::string numbered(uint64_t id) { return fmt::format(R"({{"id":{},"part":{}}})", id, id % 3); }

/// "count|distinct".
std::string counts(const KafkaProject& project) {
  return project.to.value("SELECT count(*) AS n, count(DISTINCT id) AS ids FROM t");
}

void wait_for_rows(const KafkaProject& project, uint64_t rows) {
  wait_until("the rows", [&] {
    return has(split(replace_all(project.to.tables(), " ", ""), ','), "t") &&
           std::stoull(project.to.value("SELECT count(*) FROM t")) >= rows;
  });
}

TEST_CASE("a run goes on where the table has come to", "[kafka]") {
  KafkaProject project(GENERATE(values(kCopyTargets)));
  project.set_transform("");
  // The same rows twice are no retry.
  for (int run = 0; run < 2; ++run) {
    project.kafka.send_all({numbered(1)});
    CHECK(project.load() == 1);
  }
  project.kafka.send_all({numbered(2), "oops"});
  CHECK_THAT(project.fail_with(1, {"load"}),
             Contains("topic 'events', partition 0, offset 3: it is no JSON object"));
  CHECK(counts(project) == "2|1");

  // The offsets belong to the table, not to the transform's name or folder.
  fs::remove_all(project.path(".dimsmith"));
  project.set_transform("", "", R"(<table connection="to" name="t" max-errors="1"/>)");
  fs::rename(project.path("transforms/t.xml"), project.path("transforms/other.xml"));
  CHECK_THAT(project.succeed({"plan"}), Contains("2 rows read"));
  CHECK(project.load() == 2);
  CHECK(counts(project) == "3|2");
  project.to.execute({"DROP TABLE t"});
  CHECK_THAT(project.succeed({"plan"}), Contains("4 rows read"));
  CHECK(project.load() == 4);
  CHECK(counts(project) == "3|2");

  CHECK(project.load({"--full"}) == 0);
  project.to.execute({project.to.is_clickhouse() ? "TRUNCATE TABLE t" : "DELETE FROM t"});
  CHECK_THAT(project.run({"load"}).err, Contains("table 't' is empty"));
  CHECK(project.load({"--full"}) == 4);
  if (!project.to.is_clickhouse()) return;
  project.to.execute({"DROP TABLE t", "CREATE TABLE t (id Int64) ENGINE = MergeTree ORDER BY id"});
  CHECK(project.load() == 4);
  CHECK(project.load() == 0);
}

TEST_CASE("start=latest holds its place before there is a table", "[kafka]") {
  KafkaProject project(GENERATE(kClickHouse, std::optional(System::MariaDb)));
  project.set_transform(R"(start="latest")", "",
                        R"(<table connection="to" mode="upsert" key="id"/>)");
  project.kafka.send_all({numbered(1)});
  CHECK(project.load() == 0);
  project.kafka.send_all(
      {R"({"id":2,"v":"old"})", R"({"id":3,"v":"old"})", R"({"id":2,"v":"new"})"});
  project.load();
  project.kafka.send_all({R"({"id":3,"v":"passing"})"});
  std::this_thread::sleep_for(std::chrono::milliseconds(2));
  project.kafka.send(1, R"({"id":3,"v":"newer"})");
  project.load();
  CHECK(project.to.lines("SELECT * FROM t ORDER BY id") == Strings{"2|new", "3|newer"});
}

TEST_CASE("messages that are gone are an error, not a gap", "[kafka]") {
  KafkaProject project(System::Sqlite);
  project.set_transform(R"(columns="id")");
  project.kafka.send_all({numbered(0)});
  project.load();
  for (int i = 1; i <= 70; ++i)
    project.kafka.send(0,
                       fmt::format(R"({{"id":{},"filler":"{}"}})", i, std::string(100'000, 'x')));
  project.kafka.flush();
  CHECK_THAT(
      project.fail_with(1, {"load"}),
      Contains("in partition 0, retention has deleted offsets 1 to") && Contains("--allow-gaps"));
  const uint64_t kept = project.load({"--allow-gaps"});
  CHECK(project.to.value("SELECT count(*), max(id) FROM t") == fmt::format("{}|70", kept + 1));

  const KafkaCluster other;
  project.connect("", other.url());
  CHECK_THAT(project.fail_with(1, {"load"}), Contains("offsets are those of the cluster"));
  other.set_up(false);
  CHECK_THAT(project.fail_with(1, {"ping", "--on", "bus"}),
             Contains("no broker answered within the connect-timeout of 3 s"));
}

TEST_CASE("kill -9 at random points, and a broker that drops out, leave each message once",
          "[kafka][kill]") {
  const std::string target = GENERATE("MergeTree", "with a view", "MariaDB");
  CAPTURE(target);
  KafkaProject project(target == "MariaDB" ? std::optional(System::MariaDb) : kClickHouse);
  if (target != "MariaDB")
    project.to.execute(
        {"CREATE TABLE t (id Int64, part Int64) ENGINE = MergeTree PARTITION BY part ORDER BY id"});
  if (target == "with a view")
    project.to.execute(
        {"CREATE MATERIALIZED VIEW v ENGINE = MergeTree ORDER BY id AS SELECT id FROM t"});
  project.set_transform(R"(batch-rows="40" batch-wait="10ms")");
  std::mt19937 random(8);
  uint64_t sent = 0;
  const int kills = rounds("DIMSMITH_KILLS", 8);
  for (int round = 0; round < kills; ++round) {
    for (int i = 0; i < 200; ++i, ++sent) project.kafka.send(sent, numbered(sent));
    project.kafka.flush();
    const auto run = project.start({"run", "--follow"});
    // Most kills come once it is at work, and so hit a batch.
    if (round % 4 != 0) wait_until("a batch", [&] { return contains(run->err(), "read,"); });
    if (round % 4 == 1) project.kafka.set_up(false);
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 300'000));
    run->signal(SIGKILL);
    run->wait();
    project.kafka.set_up(true);
  }
  project.load();
  CHECK(counts(project) == fmt::format("{0}|{0}", sent));
  if (target == "MergeTree")
    CHECK_THAT(project.to.tables(), Catch::Matches("dimsmith_bookmarks_\\w+, t"));
}

TEST_CASE("a link that is cut at any byte of a commit leaves each message once", "[kafka][kill]") {
  KafkaProject project(GENERATE(kClickHouse, std::optional(System::MariaDb)));
  if (project.to.is_clickhouse())
    project.to.execute(
        {"CREATE TABLE t (id Int64, part Int64) ENGINE = MergeTree PARTITION BY part ORDER BY id"});
  FaultyLink link(project.to.connection());
  project.connect(TestDatabase::xml(link.connection(), "far"));
  project.set_transform("", "", R"(<table connection="far"/>)");
  uint64_t sent = 0;
  const auto send = [&] {
    for (int i = 0; i < 6; ++i, ++sent) project.kafka.send(sent, numbered(sent));
    project.kafka.flush();
  };
  uint64_t whole = 0;
  for (int run = 0; run < 2; ++run) {
    send();
    link.fail_after(FaultyLink::kNever);
    project.load();
    whole = link.bytes_passed();
  }
  const int cuts = rounds("DIMSMITH_KILLS", 8);
  for (int cut = 1; cut <= cuts; ++cut) {
    send();
    link.fail_after(whole - whole * cut / cuts / 3);
    project.run({"load"});
    link.fail_after(FaultyLink::kNever);
    project.load();
    REQUIRE(counts(project) == fmt::format("{0}|{0}", sent));
  }
}

TEST_CASE("--follow rides out the broker and the target, and stops on SIGTERM", "[kafka]") {
  KafkaProject project(System::MariaDb);
  FaultyLink link(project.to.connection());
  project.connect(TestDatabase::xml(link.connection(), "far"));
  project.set_transform(R"(batch-wait="1h")", "", R"(<table connection="far" batch-rows="2"/>)");
  const auto run = project.start({"run", "--follow", "--json"});
  project.kafka.send_all({numbered(1), numbered(2)});
  wait_for_rows(project, 2);

  project.kafka.set_up(false);
  link.fail_after(0);
  project.kafka.set_up(true);
  project.kafka.send_all({numbered(3), numbered(4), numbered(5)});
  wait_until("a second try", [&] { return contains(run->err(), "trying again in 0.5 s"); });
  link.fail_after(FaultyLink::kNever);
  wait_for_rows(project, 4);

  run->signal(SIGTERM);
  const Outcome outcome = run->wait();
  CHECK(outcome.exit_code == 0);
  CHECK(nlohmann::json::parse(outcome.out).at("transforms").at(0).at("inserted") == 4);
  CHECK(counts(project) == "4|4");

  // A table that is dropped under it starts over.
  const auto again = project.start({"run", "--follow"});
  project.kafka.send_all({numbered(6)});
  wait_for_rows(project, 6);
  project.to.execute({"DROP TABLE t"});
  project.kafka.send_all({numbered(7), numbered(8)});
  wait_for_rows(project, 8);
  again->signal(SIGTERM);
  CHECK_THAT(again->wait().out, Contains("rows read") && !Contains("versioned"));
  CHECK(counts(project) == "8|8");

  // What no server is to blame for ends it.
  project.kafka.send_all({numbered(9), "oops"});
  CHECK_THAT(project.fail_with(1, {"run", "--follow"}), Contains("offset 9: it is no JSON object"));
}

TEST_CASE("a project's Kafka parts are checked", "[kafka][project]") {
  const auto problem = [](const std::string& connection, const std::string& transform) {
    return problem_with(
        {{"dimsmith.xml", "<project><connection name='bus' " + connection + "</project>"},
         {"transforms/t.xml",
          "<transform><source name='e' connection='bus' topic='a' " + transform + "</transform>"}});
  };
  const std::string bus = "url='kafka://b1,b2:9093'/>";
  CHECK(problem(bus, "/><table/>").empty());
  CHECK_THAT(problem(bus, "/><table mode='replace'/>"), Contains("cannot be \"replace\""));
  CHECK_THAT(problem(bus, "/><dimension key='id'/>"), Contains("needs input=\"changes\""));
  CHECK_THAT(problem(bus, "/>"), Contains("needs a <table> or a <dimension>"));
  CHECK_THAT(problem(bus, "format='avro'/><table/>"), Contains("needs 'registry'"));
  CHECK_THAT(problem(bus,
                     "envelope='debezium'/><select>SELECT id, _time FROM e</select>"
                     "<dimension key='id' input='changes' effective='_time'/>"),
             Contains("select _deleted"));
  CHECK_THAT(problem(bus,
                     "envelope='debezium'/><dimension key='id' input='changes' effective='_time' "
                     "deleted='hidden'/>"),
             Contains("select _deleted"));
  CHECK_THAT(problem(bus, "envelope='debezium'/><select>SELECT id FROM e</select><table/>"),
             Contains("deletes for rows"));
  CHECK_THAT(problem("url='kafka://etl@b1'/>", "/><table/>"), Contains("add 'sasl'"));
  CHECK_THAT(
      problem(
          "url='kafka://b1'><option name='ssl.key.password' value='hunter2' x='1'/></connection>",
          "/><table/>"),
      !Contains("hunter2"));

  const Project project =
      open_project({{"dimsmith.xml",
                     "<project><connection name='bus' url='kafka://etl:p%40ss@b1,[::1]:9093' "
                     "sasl='scram-sha-256' tls='true'/></project>"}});
  const Connection& connection = project.connection("bus");
  CHECK(connection.kafka.brokers == Strings{"b1:9092", "[::1]:9093"});
  CHECK(connection.password == "p@ss");
}

}  // namespace
}  // namespace dimsmith::test
