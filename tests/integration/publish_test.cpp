#include <atomic>
#include <csignal>
#include <thread>

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "support/clickhouse_server.h"
#include "support/dictionary_project.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;

struct Published : DictionaryProject {
  const ClickHouseServer& server;

  explicit Published(bool oldest)
      : server(oldest ? ClickHouseServer::oldest() : ClickHouseServer::recent()) {
    configure(server.project_xml());
    start_serve();
  }

  std::string run_status(const Strings& flags = {}) const {
    Strings arguments = {"run", "--json"};
    arguments.insert(arguments.end(), flags.begin(), flags.end());
    return nlohmann::json::parse(succeed(arguments))["dictionaries"][0]["status"];
  }

  /// What it printed, on either stream.
  std::string refused() const {
    const Outcome outcome = run({"run"});
    CHECK(outcome.exit_code == 3);
    return outcome.out + outcome.err;
  }

  std::string get(const std::string& attribute, const std::string& key,
                  const std::string& type = "String") const {
    return server.query(fmt::format("SELECT dictGet{}('{}', '{}', {})",
                                    server.takes_xml() ? type : "", name, attribute, key));
  }
  std::string name_of(int id) const { return get("name", fmt::format("toUInt64({})", id)); }
  std::string live(const std::string& column) const {
    return server.query(
        fmt::format("SELECT {} FROM system.dictionaries WHERE name LIKE '{}%'", column, name));
  }
  void reload() const { server.query("SYSTEM RELOAD DICTIONARY " + name); }
  fs::path config() const { return server.config_dir() / (name + "_dictionary.xml"); }
};

}  // namespace

TEST_CASE("a dictionary follows its rows and columns", "[publish]") {
  Published project(GENERATE(true, false));
  CHECK(project.run_status() == "reloaded");
  CHECK(project.name_of(2) == "Bob");
  CHECK(project.live("type") == "Flat");
  CHECK(contains(project.live("source"), "token=") == project.server.takes_xml());

  project.set_rows("2,Bob\n1,Ann\n");
  CHECK(project.run_status() == "unchanged");

  project.set_rows("1,Ann\n2,Rob\n900000,Cy\n");
  project.set_select("id, name, upper(name) AS `a <b>`");
  CHECK(project.run_status() == "reloaded");
  CHECK(project.get("a <b>", "toUInt64(900000)") == "CY");
  CHECK(project.live("type") == (project.server.takes_xml() ? "Hashed" : "HashedArray"));
  CHECK(project.snapshot_count() == 1);

  if (project.server.takes_xml()) {
    CHECK(fs::status(project.config()).permissions() == fs::perms(0640));
    CHECK(read_file(project.config()) == project.succeed({"config", project.name}));
    CHECK_THAT(read_file(project.config()), !Contains(project.token()));
    fs::remove(project.config());
  } else {
    project.server.query("DROP DICTIONARY " + project.name);
  }
  CHECK(project.run_status() == "reloaded");
  CHECK(project.name_of(2) == "Rob");
}

TEST_CASE("each type reaches each server without loss", "[publish]") {
  Published project(GENERATE(true, false));
  const bool old = project.server.takes_xml();
  struct Case {
    std::string value, old_type, on_old, on_recent;
  };
  const std::vector<Case> cases = {
      {"toDecimal64('2.50', 2)", "String", "2.50", "2.5"},
      {"CAST(7, 'Decimal(10, 0)')", "Int64", "7", "7"},
      {"true", "UInt8", "1", "true"},
      {"toDate32('2006-02-14')", "Date", "2006-02-14", "2006-02-14"},
      {"toDate32('1950-02-14')", "String", "1950-02-14", "1950-02-14"},
      {"toDateTime64('2006-02-14 01:00:00', 0, 'UTC')", "DateTime", "2006-02-14 10:00:00",
       "2006-02-14 01:00:00"},
      {"toDateTime64('2006-02-14 01:00:00.125', 3, 'UTC')", "String", "2006-02-14 01:00:00.125",
       "2006-02-14 01:00:00.125"},
      {"CAST(NULL, 'Nullable(Int32)')", "Int32", "0", "\\N"},
      {"CAST(NULL, 'Nullable(Decimal(5, 2))')", "String", "", "\\N"},
      {"18446744073709551615", "UInt64", "18446744073709551615", "18446744073709551615"},
      {"[1, 2]", "String", "[1,2]", "[1,2]"},
      {"map('a', 1)", "String", R"({"a":1})", R"({"a":1})"},
      {"CAST('x', 'Enum8(\\'x\\' = 1)')", "String", "x", "x"},
      {"toLowCardinality('x')", "String", "x", "x"},
      {"toIPv4('10.0.0.1')", "String", "10.0.0.1", "10.0.0.1"},
      {"toUUID('00000000-0000-0000-0000-00000000000a')", "UUID",
       "00000000-0000-0000-0000-00000000000a", "00000000-0000-0000-0000-00000000000a"},
  };
  std::string columns = "id";
  for (size_t i = 0; i < cases.size(); ++i)
    columns += fmt::format(", {} AS c{}", cases[i].value, i);
  project.set_plain_select(columns);
  project.run_status();
  for (size_t i = 0; i < cases.size(); ++i) {
    INFO(cases[i].value);
    CHECK(project.get(fmt::format("c{}", i), "toUInt64(1)", cases[i].old_type) ==
          (old ? cases[i].on_old : cases[i].on_recent));
  }

  if (!old) return;
  project.set_plain_select(replace_all(columns, "toDate32('2006", "toDate32('1906"));
  CHECK_THAT(project.refused(), Contains("column 'c3' is published as Date"));
}

TEST_CASE("auto keeps the key's shape", "[publish]") {
  Published project(GENERATE(true, false));
  project.set_plain_select("id, name");
  SECTION("simple") {
    project.run_status();
    project.set_rows("-1,Neg\n2,Bob\n");
    CHECK_THAT(project.refused(), Contains(R"(set layout="complex_key_hashed")"));
    CHECK(project.name_of(1) == "Ann");
    project.set_dictionary(R"(key="id" layout="complex_key_hashed")");
    project.run_status();
    CHECK(project.get("name", "tuple(toInt32(-1))") == "Neg");
  }
  SECTION("complex, even without the data folder") {
    project.set_rows("-1,Neg\n");
    project.run_status();
    fs::remove_all(project.path("published"));
    project.set_rows("2,Bob\n");
    project.run_status();
    CHECK(project.get("name", "tuple(toInt32(2))") == "Bob");
  }
  SECTION("of two columns") {
    project.set_plain_select("id * 2 AS twice, id, name", "name,id");
    project.run_status();
    CHECK(project.get("twice", "('Bob', toInt32(2))", "Int64") == "4");
  }
}

TEST_CASE("losses are refused unless allowed", "[publish]") {
  Published project(GENERATE(true, false));
  project.set_plain_select("id, name, 1 AS extra");
  project.run_status();

  project.set_plain_select("id, name");
  CHECK_THAT(project.refused(), Contains("'extra'") && Contains("--allow-drop"));
  CHECK(project.run_status({"--allow-drop"}) == "reloaded");

  project.set_rows("1,Ann\n1,Again\n");
  CHECK_THAT(project.refused(), Contains("repeated or NULL: (1)"));

  project.set_rows("");
  CHECK_THAT(project.refused(), Contains("--allow-deletes"));
  CHECK(project.name_of(1) == "Ann");
  CHECK(project.run_status({"--allow-deletes"}) == "reloaded");
  CHECK(project.name_of(1).empty());
}

TEST_CASE("another config's name is taken only with --adopt", "[publish]") {
  const std::string kind = GENERATE("ddl", "same file", "other file");
  Published project(kind != "ddl");
  const fs::path theirs =
      kind == "same file" ? project.config()
                          : project.server.config_dir() / (project.name + "_old_dictionary.xml");
  const std::string xml = fmt::format(
      "<yandex><dictionary><name>{}</name><source><executable><command>echo 1,Old</command>"
      "<format>CSV</format></executable></source><layout><hashed/></layout><lifetime>0</lifetime>"
      "<structure><id><name>id</name></id><attribute><name>name</name><type>String</type>"
      "<null_value/></attribute></structure></dictionary></yandex>",
      project.name);
  if (kind == "ddl") {
    project.server.query("CREATE DICTIONARY " + project.name +
                         " (id UInt64, name String DEFAULT 'Old') PRIMARY KEY id SOURCE(NULL()) "
                         "LAYOUT(HASHED()) LIFETIME(0)");
  } else {
    write_atomically(theirs, xml);
  }
  project.reload();

  CHECK_THAT(project.refused(), Contains("--adopt"));
  CHECK(project.name_of(1) == "Old");
  CHECK(project.run_status({"--adopt"}) == "reloaded");
  CHECK(project.name_of(1) == "Ann");
  CHECK(project.run_status() == "unchanged");

  Strings backups;
  for (const auto& entry : fs::directory_iterator(project.server.config_dir())) {
    if (entry.path().string().starts_with(theirs.string() + ".before_dimsmith_")) {
      backups.push_back(read_file(entry.path()));
    }
  }
  if (kind == "ddl") {
    CHECK_THAT(project.live("name"), Contains("_before_dimsmith_"));
  } else {
    CHECK(backups == Strings{xml});
  }
}

TEST_CASE("a failed publish leaves the old answers, and the next repairs", "[publish]") {
  Published project(GENERATE(true, false));
  project.set_plain_select("id, name");
  project.run_status();
  project.set_rows("1,New\n");

  SECTION("serve is stopped") {
    project.stop_serve();
    CHECK_THAT(project.refused(), Contains("dimsmith serve"));
    project.start_serve();
  }
  SECTION("ClickHouse cannot reach serve") {
    const std::string source = project.live("source");
    project.configure(project.server.project_xml(),
                      fmt::format(R"(url="http://127.0.0.1:{}")", free_port()));
    CHECK_THAT(project.refused(), Contains("Connection refused") && !Contains("Stack trace"));
    CHECK(project.live("source") == source);
    project.configure(project.server.project_xml());
  }
  CHECK(project.name_of(1) == "Ann");
  project.reload();
  CHECK(project.name_of(1) == "Ann");
  CHECK(project.run_status() == "reloaded");
  CHECK(project.name_of(1) == "New");
  CHECK(project.snapshot_count() == 1);
}

TEST_CASE("a server that is down does not stop the others", "[publish]") {
  Published project(true);
  project.configure(
      fmt::format(
          R"(<connection name="down" url="clickhouse://127.0.0.1:{}"/><publish to="down"/>)",
          free_port()) +
      project.server.project_xml() + ClickHouseServer::recent().project_xml("recent"));
  const Outcome outcome = project.run({"run", "--json"});
  CHECK(outcome.exit_code == 3);
  CHECK_THAT(outcome.out, Contains("connection 'down'"));
  CHECK(project.name_of(1) == "Ann");
  CHECK(ClickHouseServer::recent().query("SELECT dictGet('" + project.name + "', 'name', 1)") ==
        "Ann");
}

TEST_CASE("killed publishes fail no query, and the next repairs", "[publish]") {
  Published project(GENERATE(true, false));
  project.set_plain_select("id, name");
  project.run_status();
  std::atomic<int> failures = 0;
  std::jthread client([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      try {
        failures += project.name_of(1).empty() ? 1 : 0;
      } catch (const Error&) {
        ++failures;
      }
    }
  });
  std::string columns = "id, name";
  for (int round = 0; round < 6; ++round) {
    const std::string expected = fmt::format("Ann{}", round);
    project.set_rows("1," + expected + "\n");
    if (round % 2 == 1) project.set_plain_select(columns += fmt::format(", 0 AS c{}", round));
    const std::string manifest = "published/dictionaries/" + project.name + "/manifest.json";
    const std::string before = project.read(manifest);
    const auto publish = project.start({"publish"});
    wait_until("the switch",
               [&] { return project.read(manifest) != before || !publish->running(); });
    std::this_thread::sleep_for(std::chrono::milliseconds(round * 2));
    publish->signal(SIGKILL);
    publish->wait();
    project.run_status();
    CHECK(project.name_of(1) == expected);
    CHECK(project.live("count()") == "1");
  }
  CHECK(failures == 0);
}

}  // namespace dimsmith::test
