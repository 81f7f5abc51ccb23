// A Debezium stream gives a dimension the history of its source table.

#include <csignal>
#include <random>

#include <catch2/catch.hpp>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/digest.h"
#include "support/clickhouse_server.h"
#include "support/kafka_project.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;
using Json = nlohmann::ordered_json;

constexpr Micros kStart = midnight(2026, 1, 1);
const std::string kDimension =
    R"(<dimension connection="to" key="id" input="changes" effective="_time"/>)";

Json in_binlog(int second, int position) {
  return {{"ts_ms", kStart / 1000 + second * int64_t{1000}},
          {"file", fmt::format("binlog.{:06}", 999'998 + position / 40)},
          {"pos", 4 + position % 40 / 2 * 70},
          {"row", position % 2}};
}

Json in_wal(int second, int position) {
  return {{"ts_ms", kStart / 1000 + second * int64_t{1000}},
          {"sequence", fmt::format(R"([null,"{}"])", 95 + position)},
          {"lsn", 95 + position}};
}

std::string event(const std::string& op, const Json& row, const Json& source) {
  return Json{{"before", op == "d" ? row : Json()},
              {"after", op == "d" ? Json() : row},
              {"source", source},
              {"op", op},
              {"ts_ms", 1}}
      .dump();
}

/// "columns|start|end", with times as seconds from the start.
Strings history(const KafkaProject& project, const std::string& columns) {
  Strings lines;
  for (const std::string& line : project.to.lines(
           fmt::format("SELECT {}, time_start, time_end FROM t ORDER BY id, version", columns))) {
    Strings parts = split(line, '|');
    for (std::string* time : {&parts[parts.size() - 2], &parts.back()})
      *time = time->starts_with("2199")
                  ? "open"
                  : std::to_string((parse_time(*time).value() - kStart) / kSecond);
    lines.push_back(join(parts, "|"));
  }
  return lines;
}

/// A table that is changed at random, with its log and the history that this must give.
class ChangedTable {
 public:
  explicit ChangedTable(Json (*place)(int, int)) : place_(place) {
    for (int id = 0; id < 4; ++id) write("r", id, "first");
    for (int step = 0; step < 120; ++step) {
      second_ += static_cast<int>(random_() % 3 == 0);
      const int id = static_cast<int>(random_() % 8);
      const int other = static_cast<int>(random_() % 8);
      const std::optional<std::string> city = now(id);
      const std::string moved = fmt::format("city{}", random_() % 3);
      if (!city || random_() % 4 != 0) {
        write(city ? "u" : "c", id, moved);
        continue;
      }
      write("d", id, std::nullopt);
      // Its key changes.
      if (!now(other)) write("c", other, city);
    }
  }

  /// The keys, and their events.
  std::vector<std::pair<int, std::optional<std::string>>> log;

  Strings versions() const {
    Strings lines;
    for (const auto& [id, states] : states_) {
      for (auto at = states.begin(); at != states.end();) {
        const auto next = std::find_if(at, states.end(),
                                       [&](const auto& each) { return each.second != at->second; });
        if (at->second)
          lines.push_back(fmt::format("{}|{}|{}|{}", id, *at->second, at->first,
                                      next == states.end() ? "open" : std::to_string(next->first)));
        at = next;
      }
    }
    return lines;
  }

 private:
  std::optional<std::string> now(int id) {
    return states_[id].empty() ? std::nullopt : states_[id].rbegin()->second;
  }

  void write(const std::string& op, int id, const std::optional<std::string>& city) {
    states_[id][second_] = city;
    log.emplace_back(id, event(op, {{"id", id}, {"city", city ? Json(*city) : Json()}},
                               place_(second_, position_++)));
    if (op == "d") log.emplace_back(id, std::nullopt);
  }

  Json (*place_)(int, int);
  std::mt19937 random_{3};
  std::map<int, std::map<int, std::optional<std::string>>> states_;
  int second_ = 0;
  int position_ = 0;
};

TEST_CASE("a Debezium stream gives the model's history, with repeats and in any batching",
          "[kafka][debezium]") {
  const auto [system, batches, is_mysql] =
      GENERATE(table<System, size_t, bool>({{System::Sqlite, 1, true},
                                            {System::MariaDb, 9, true},
                                            {System::Postgres, 5, false},
                                            {System::ClickHouse, 3, false}}));
  CAPTURE(name_of(system));
  KafkaProject project(system);
  project.set_transform(R"(envelope="debezium")", "", kDimension);
  const ChangedTable model(is_mysql ? in_binlog : in_wal);
  std::mt19937 random(batches);
  for (size_t batch = 1, sent = 0; batch <= batches; ++batch) {
    // A connector that starts again sends some events a second time.
    for (sent -= std::min<size_t>(sent, random() % 12); sent < model.log.size() * batch / batches;
         ++sent)
      project.kafka.send(model.log[sent].first, model.log[sent].second);
    project.load();
  }
  CHECK(history(project, "id, city") == model.versions());

  project.succeed({"undo", "t"});
  CHECK(project.load() > 0);
  CHECK(history(project, "id, city") == model.versions());
}

TEST_CASE("Debezium's envelope is read with each kind of schema", "[kafka][debezium]") {
  using namespace wire;
  const std::string format = GENERATE("connect-json", "avro", "protobuf");
  CAPTURE(format);
  KafkaProject project(System::MariaDb);
  project.set_transform(
      fmt::format(R"(envelope="debezium" format="{}")", format), "",
      "<select>SELECT id, upper(city) AS city, _time, _deleted, _sequence FROM e</select>" +
          kDimension);
  const std::string row =
      R"("type":"struct","optional":true,"fields":[{"field":"id","type":"int32"},{"field":"city","type":"string"}])";
  const std::string connect = fmt::format(
      R"({{"type":"struct","fields":[{{"field":"before",{0}}},{{"field":"after",{0}}},{{"field":"op","type":"string"}},)"
      R"({{"field":"source","type":"struct","fields":[{{"field":"ts_ms","type":"int64"}},{{"field":"lsn","type":"int64","optional":true}}]}}]}})",
      row);
  const std::string avro = project.add_schema(
      1, "AVRO", R"({"type":"record","name":"Envelope","namespace":"db.t","fields":[
      {"name":"before","type":["null",{"type":"record","name":"Value","fields":[{"name":"id","type":"int"},{"name":"city","type":"string"}]}]},
      {"name":"after","type":["null","Value"]},
      {"name":"source","type":{"type":"record","name":"Source","fields":[{"name":"ts_ms","type":"long"},{"name":"lsn","type":["null","long"]}]}},
      {"name":"op","type":"string"}, {"name":"ts_ms","type":["null","long"]}]})");
  const std::string protobuf =
      project.add_schema(2, "PROTOBUF", R"(syntax = "proto3"; message Envelope {
      Value before = 1; Value after = 2; Source source = 3; string op = 4;
      message Value { int32 id = 1; string city = 2; } message Source { int64 ts_ms = 1; int64 lsn = 2; } })") +
      zigzag(0);
  int position = 0;
  const auto send = [&](const std::string& op, const std::string& city, int second) {
    const Json source = in_wal(second, position++);
    const int64_t time = source["ts_ms"];
    const int64_t lsn = source["lsn"];
    const std::string value = zigzag(1) + zigzag(7) + avro_text(city);
    const std::map<std::string, std::string> forms = {
        {"connect-json",
         fmt::format(R"({{"schema":{},"payload":{}}})", connect,
                     event(op, {{"id", 7}, {"city", op == "d" ? Json() : Json(city)}}, source))},
        {"avro", avro + (op == "d" ? value + zigzag(0) : zigzag(0) + value) + zigzag(time) +
                     zigzag(1) + zigzag(lsn) + avro_text(op) + zigzag(0)},
        {"protobuf",
         protobuf + proto_bytes(op == "d" ? 1 : 2, proto_number(1, 7) + proto_bytes(2, city)) +
             proto_bytes(3, proto_number(1, time) + proto_number(2, lsn)) + proto_bytes(4, op)}};
    project.kafka.send(0, forms.at(format));
  };
  send("c", "Leeds", 1);
  send("u", "Hull", 2);
  send("u", "York", 2);
  send("d", "", 5);
  project.load();
  CHECK(history(project, "id, city") == Strings{"7|LEEDS|1|2", "7|YORK|2|5"});
}

TEST_CASE("a change that follows a snapshot wins, though its time is earlier",
          "[kafka][debezium]") {
  KafkaProject project(System::Sqlite);
  project.set_transform(R"(envelope="debezium")", "", kDimension);
  project.kafka.send_all({event("r", {{"id", 1}, {"v", "read"}}, in_binlog(60, 0)),
                          event("r", {{"id", 2}, {"v", "read"}}, in_binlog(60, 0)),
                          event("u", {{"id", 1}, {"v", "changed"}}, in_binlog(10, 2))});
  project.load();
  project.kafka.send_all({event("u", {{"id", 2}, {"v", "changed"}}, in_binlog(20, 3)),
                          event("u", {{"id", 2}, {"v", "again"}}, in_binlog(70, 4))});
  project.load();
  CHECK(history(project, "id, v") ==
        Strings{"1|changed|60|open", "2|changed|60|70", "2|again|70|open"});

  // A star gives what the target needs to tell a delete.
  const std::string star = "<select>SELECT * REPLACE (lower(v) AS v) FROM e</select>";
  project.set_transform(R"(envelope="debezium")", "", star + kDimension);
  project.kafka.send_all({event("d", {{"id", 1}, {"v", "changed"}}, in_binlog(80, 5))});
  project.load();
  CHECK(history(project, "id, v").front() == "1|changed|60|80");
  project.set_transform(R"(envelope="debezium")", "",
                        star + R"(<table connection="to" name="log"/>)");
  project.load();
  CHECK(project.to.value("SELECT count(*), sum(_deleted) FROM log") == "6|1");
}

TEST_CASE("a truncate closes every key, but only when it is allowed to", "[kafka][debezium]") {
  KafkaProject project(System::Sqlite);
  project.set_transform(R"(envelope="debezium")", "", kDimension);
  project.kafka.send_all({event("c", {{"id", 1}, {"v", "a"}}, in_wal(1, 1))});
  project.load();
  project.kafka.send_all({event("c", {{"id", 2}, {"v", "b"}}, in_wal(2, 2)),
                          event("m", {}, in_wal(3, 3)), event("t", {}, in_wal(5, 5)),
                          event("c", {{"id", 2}, {"v", "c"}}, in_wal(5, 6))});
  CHECK_THAT(project.fail_with(1, {"load"}),
             Contains("partition 0, offset 3 says that its table was truncated"));
  CHECK(history(project, "id, v") == Strings{"1|a|1|open"});
  project.load({"--allow-deletes"});
  // Another partition was behind.
  project.kafka.send(1, event("c", {{"id", 3}, {"v", "late"}}, in_wal(4, 4)));
  project.load();
  CHECK(history(project, "id, v") == Strings{"1|a|1|5", "2|b|2|5", "2|c|5|open", "3|late|4|5"});
}

TEST_CASE("PostgreSQL's mark of an unchanged value is never stored", "[kafka][debezium]") {
  const std::string mark = "__debezium_unavailable_value";
  KafkaProject project(System::Postgres);
  project.set_transform(R"(envelope="debezium")", "", kDimension);
  const auto change = [&](int id, const Json& body, int second) {
    const Json tags = body == mark ? Json{mark} : Json{"t", std::to_string(second)};
    project.kafka.send_all({event("u", {{"id", id}, {"n", second}, {"body", body}, {"tags", tags}},
                                  in_wal(second, second))});
  };
  change(1, "long", 1);
  change(1, mark, 2);
  project.load();
  change(1, mark, 3);
  change(1, nullptr, 4);
  change(1, mark, 5);
  change(1, mark, 2);
  project.load();
  const Strings expected = {R"(1|long|["t","1"]|1|2)", R"(1|long|["t","1"]|2|3)",
                            R"(1|long|["t","1"]|3|4)", R"(1|NULL|["t","4"]|4|5)",
                            R"(1|NULL|["t","4"]|5|open)"};
  CHECK(history(project, "id, body, tags") == expected);

  change(2, mark, 6);
  CHECK_THAT(project.fail_with(1, {"load"}),
             Contains("an event for id = 2 leaves out 'body' as unchanged"));
  project.set_transform(
      R"(envelope="debezium")", "",
      "<select>SELECT id, length(body) AS n, _time, _deleted FROM e</select>" + kDimension);
  CHECK_THAT(project.fail_with(1, {"load"}), Contains("can only pass that column on"));
  CHECK(history(project, "id, body, tags") == expected);
}

TEST_CASE("under --follow a change reaches dictGet", "[kafka][debezium]") {
  const ClickHouseServer& server = ClickHouseServer::recent();
  const std::string name = "d" + random_hex(4);
  KafkaProject project(System::MariaDb);
  project.connect(server.project_xml());
  project.set_transform(R"(envelope="debezium" batch-wait="200ms")", "", kDimension);
  project.write("dictionaries/" + name + ".xml", R"(<dictionary from="t"/>)");
  project.start_serve();
  const auto run = project.start({"run", "--follow"});
  int second = 0;
  for (const std::string city : {"Leeds", "York"}) {
    ++second;
    project.kafka.send_all({event("u", {{"id", 1}, {"city", city}}, in_binlog(second, second))});
    wait_until("the change", [&] {
      return server.query("EXISTS DICTIONARY " + name) == "1" &&
             server.query(fmt::format("SELECT dictGet('{}', 'city', 1)", name)) == city;
    });
  }
  run->signal(SIGTERM);
  const Outcome outcome = run->wait();
  CHECK(outcome.exit_code == 0);
  CHECK_THAT(outcome.out, Contains("t: 2 rows read, 1 inserted, 1 versioned"));
}

}  // namespace
}  // namespace dimsmith::test
