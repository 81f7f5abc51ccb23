// Publishing to several servers and under load, and the commands that look at what is published.

#include <atomic>
#include <csignal>
#include <thread>

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "dictionary/ddl_statements.h"
#include "snapshot/token.h"
#include "support/published.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;

/// Each server's status for the first dictionary, and the exit code.
std::string statuses(const TestProject& project, const std::string& command) {
  const Outcome outcome = project.run({command, "--json"});
  UNSCOPED_INFO(outcome.out + outcome.err);
  const auto report = nlohmann::json::parse(outcome.out);
  Strings words =
      spell_each(report["dictionaries"][0]["servers"],
                 [](const nlohmann::json& server) { return server["status"].get<std::string>(); });
  words.push_back(std::to_string(outcome.exit_code));
  return join(words);
}

std::string name_on(const ClickHouseServer& server, const std::string& dictionary) {
  return server.query("SELECT dictGetString('" + dictionary + "', 'name', toUInt64(1))");
}

/// Every file below the folders, with its content.
std::map<fs::path, std::string> files_in(std::initializer_list<fs::path> folders) {
  std::map<fs::path, std::string> files;
  for (const fs::path& folder : folders) {
    for (const auto& entry : fs::recursive_directory_iterator(folder)) {
      if (entry.is_regular_file()) files[entry.path()] = read_file(entry.path());
    }
  }
  return files;
}

/// Publishes rounds of rows that each hold their round's number, while a client asks for all keys.
class Soak : public Published {
 public:
  explicit Soak(bool oldest) : Published(oldest) {
    set_dictionary(R"(key="id" lifetime="1")");
    prepare(0);
    run_status();
    client_ = std::jthread([this](const std::stop_token& stop) {
      while (!stop.stop_requested()) ask_once();
    });
  }

  /// Every third round adds a column.
  void prepare(int round) {
    if (round % 3 == 2) columns_ += fmt::format(", 0 AS c{}", round);
    transform("people", fmt::format("SELECT number AS id, '{}' AS name{} FROM numbers({})", round,
                                    columns_, kKeys));
  }

  /// Stops the client, and gives the errors and the mixed answers that it got.
  Strings faults() {
    client_ = {};
    CHECK(answers_ > 10);
    return faults_;
  }

 private:
  static constexpr int kKeys = 20'000;

  void ask_once() {
    try {
      const std::string seen = server.query(fmt::format("SELECT DISTINCT {} FROM numbers({})",
                                                        lookup(name, "name", "number"), kKeys));
      if (!parse_number<int>(seen)) fail("the answer is {}", show_value(seen));
      ++answers_;
    } catch (const Error& error) {
      faults_.emplace_back(error.what());
    }
  }

  std::string columns_;
  int answers_ = 0;
  Strings faults_;
  std::jthread client_;
};

}  // namespace

TEST_CASE("no query fails or mixes snapshots through many publishes", "[publish][soak]") {
  Soak project(GENERATE(true, false));
  for (int round = 1; round <= rounds("DIMSMITH_PUBLISHES", 6); ++round) {
    project.prepare(round);
    REQUIRE(project.run_status() == "reloaded");
    REQUIRE(project.name_of(1) == std::to_string(round));
  }
  CHECK(project.faults() == Strings());
  CHECK(project.snapshot_count() == 1);
}

TEST_CASE("killed publishes fail no query, and the next repairs", "[publish][soak]") {
  Soak project(GENERATE(true, false));
  const std::string manifest = "published/dictionaries/" + project.name + "/manifest.json";
  for (int round = 1; round <= rounds("DIMSMITH_PUBLISHES", 6); ++round) {
    project.prepare(round);
    const std::string before = project.read(manifest);
    const auto publish = project.start({"publish"});
    // Every fourth is killed while it writes its snapshot, and the others around the reload.
    wait_until("the moment", [&] {
      return !publish->running() ||
             (round % 4 == 0 ? project.snapshot_count() > 1 : project.read(manifest) != before);
    });
    if (round % 4 != 0)
      std::this_thread::sleep_for(std::chrono::milliseconds((round - 1) * 7 % 80));
    publish->signal(SIGKILL);
    publish->wait();
    project.run_status();
    REQUIRE(project.name_of(1) == std::to_string(round));
    REQUIRE(project.live("count()") == "1");
    REQUIRE(project.snapshot_count() == 1);
  }
  CHECK(project.faults() == Strings());
}

TEST_CASE("a server that was down keeps its old answers until a publish repairs it", "[publish]") {
  const bool old = GENERATE(true, false);
  ClickHouseServer second(old);
  const Published project(old, second.project_xml("second"));
  project.set_plain_select("id, name");
  CHECK(statuses(project, "run") == "reloaded, reloaded, 0");
  CHECK(statuses(project, "status") == "current, current, 0");
  CHECK(project.snapshot_count() == 1);

  second.stop();
  project.set_rows("1,New\n2,Bob\n");
  CHECK(statuses(project, "run") == "reloaded, failed, 3");
  CHECK(statuses(project, "status") == "current, unreachable, 1");
  CHECK_THAT(project.succeed({"plan"}), Contains("not asked: connection 'second'"));
  CHECK(project.name_of(1) == "New");

  // It has the same version and config as the other, and fetches as its timer would.
  second.start();
  second.query("SYSTEM RELOAD DICTIONARY " + project.name);
  CHECK(name_on(second, project.name) == "Ann");
  CHECK(statuses(project, "status") == "current, stale, 1");
  CHECK(statuses(project, "run") == "unchanged, reloaded, 0");
  CHECK(name_on(second, project.name) == "New");
  CHECK(project.snapshot_count() == 1);

  // A server that has left the project still gets rows of the shape that it has.
  project.configure(project.server.project_xml());
  project.set_plain_select("id, 0 AS first, 'Newer' AS name");
  project.run_status();
  second.query("SYSTEM RELOAD DICTIONARY " + project.name);
  CHECK(name_on(second, project.name) == "New");
  CHECK(project.snapshot_count() == 2);
  project.run_status({"--prune"});
  CHECK(project.snapshot_count() == 1);
}

TEST_CASE("a server that refuses a definition does not stop the others", "[publish]") {
  const Published project(true, ClickHouseServer::recent().project_xml("recent"));
  project.set_plain_select("id, name");
  project.run_status();
  const std::string config = read_file(project.config());
  project.set_rows("1,New\n");
  project.set_dictionary(R"(key="id" layout="hashed_array")");
  CHECK(statuses(project, "run") == "failed, reloaded, 3");
  CHECK(read_file(project.config()) == config);
  project.reload();
  CHECK(project.name_of(1) == "Ann");
  CHECK(name_on(ClickHouseServer::recent(), project.name) == "New");
}

TEST_CASE("servers that read one folder have one config", "[publish]") {
  const ClickHouseServer& oldest = ClickHouseServer::oldest();
  const auto reading_same_folder = [&](const ClickHouseServer& server) {
    const std::string xml = server.project_xml("second");
    return fmt::format(R"({}<publish to="second" config-dir="{}"/>)",
                       xml.substr(0, xml.find("<publish")), oldest.config_dir().string());
  };
  // The second does not really read it, and so fails.
  const ClickHouseServer blind(true);
  const Published project(true, reading_same_folder(blind));
  CHECK(statuses(project, "run") == "reloaded, failed, 3");
  project.reload();
  CHECK(project.name_of(1) == "Ann");

  project.configure(oldest.project_xml() + reading_same_folder(ClickHouseServer::recent()));
  CHECK_THAT(project.refused(), Contains("each needs a config-dir of its own"));
}

TEST_CASE("a dictionary that a table depends on can change", "[publish]") {
  const Published project(false);
  project.run_status();
  const std::string table = project.name + "_facts";
  project.server.query(
      fmt::format("CREATE TABLE {} (id UInt64, name String DEFAULT {}) ENGINE = Memory", table,
                  project.lookup("default." + project.name, "name", "id")));
  for (const std::string columns : {"id, name, 1 AS a", "id, name, 1 AS a, 2 AS b"}) {
    project.set_select(columns);
    CHECK(project.run_status() == "reloaded");
    CHECK(project.live("name") == project.name);
  }
  project.server.query("INSERT INTO " + table + " (id) VALUES (2)");
  CHECK(project.server.query("SELECT name FROM " + table) == "Bob");
}

TEST_CASE("the statements for a cluster parse, and fail without Keeper", "[publish]") {
  const Published project(false);
  project.configure(
      replace_all(project.server.project_xml(), "<publish", "<publish cluster='pair'"));
  project.succeed({"load"});
  const std::string ddl = project.succeed({"config", project.name, "--ddl"});
  CHECK_THAT(ddl, Contains("` ON CLUSTER `pair`\n("));
  const DdlStatements statements{"d b", "pair"};
  for (const std::string& statement : {ddl, statements.reload("a"), statements.exchange("a", "b"),
                                       statements.rename("a", "b"), statements.drop("a")}) {
    CHECK_THAT(project.server.query("SELECT formatQuery(" + sql::text(statement) + ")"),
               Contains("ON CLUSTER pair"));
  }
  CHECK(project.server.query(statements.count_nodes()) == "2");
  CHECK_THAT(project.refused(), Contains("connection 'analytics'"));
  CHECK(project.live("count()") == "0");
}

TEST_CASE("--prune removes what the project no longer defines, and nothing else", "[publish]") {
  const Published project(GENERATE(true, false));
  const std::string gone = project.define("gone", R"(from="people")");
  const std::string taken = project.define("taken", R"(from="people")");
  project.run_status();
  const fs::path theirs = project.server.config_dir() / (taken + "_dictionary.xml");
  if (project.server.takes_xml()) {
    write_atomically(theirs, replace_all(read_file(theirs), "Generated by dimsmith", "Mine"));
  } else {
    project.server.query("CREATE OR REPLACE DICTIONARY " + taken +
                         " (id UInt64, a String) PRIMARY KEY id SOURCE(NULL()) LAYOUT(HASHED()) "
                         "LIFETIME(0)");
  }
  for (const std::string& name : {gone, taken}) {
    fs::remove(project.path("dictionaries/" + name + ".xml"));
  }
  CHECK_THAT(project.refused(0), Contains("'" + gone + "' is still published"));
  CHECK(name_on(project.server, gone) == "Ann");

  CHECK_THAT(project.succeed({"publish", "--prune"}), Contains(gone + ": pruned"));
  CHECK(project.live("name", "_gone").empty());
  CHECK(project.live("name", "_taken") == taken);
  CHECK(fs::exists(theirs) == project.server.takes_xml());
  CHECK_FALSE(fs::exists(project.server.config_dir() / (gone + "_dictionary.xml")));
  CHECK(project.ask("/dictionaries/" + gone).status == 404);
  CHECK(files_in({project.path("published/dictionaries/" + gone)}).empty());
  CHECK_THAT(project.refused(0), !Contains("--prune"));
  CHECK(project.name_of(1) == "Ann");
}

TEST_CASE("plan gives the layout's reason and the config's diff, and writes nothing", "[publish]") {
  const Published project(GENERATE(true, false));
  CHECK_THAT(project.succeed({"plan"}),
             Contains("analytics: layout flat, 2 keys up to 2 fit") && Contains("new config"));
  CHECK(project.live("count()") == "0");
  project.run_status({"--at", "2026-01-01"});
  CHECK_THAT(project.succeed({"plan"}), Contains("same config"));

  project.set_select("id, name, 'x' AS phone");
  const auto files = [&] { return files_in({project.path(), project.server.config_dir()}); };
  const auto before = files();
  const std::string source = project.live("source");
  const std::string token = Token("", project.path("published")).derive(project.name);
  CHECK_THAT(project.succeed({"plan"}) + project.succeed({"plan", "--json"}),
             Contains("changed config") && Catch::Matches(R"([^]*\n *\+[^\n]*phone[^]*)") &&
                 !Contains(token) && !Contains(project.token()));
  project.set_dictionary(R"(exclude="name")");
  CHECK_THAT(project.fail_with(3, {"plan"}), Contains("--allow-drop"));
  project.set_dictionary("");
  CHECK((files() == before));
  CHECK(project.live("source") == source);
}

TEST_CASE("status tells what each server holds, and shows no token", "[publish]") {
  Published project(GENERATE(true, false));
  project.set_plain_select("id, name");
  CHECK(statuses(project, "status") == "missing, 0");
  project.run_status();
  CHECK_THAT(project.succeed({"status"}), Contains("analytics: current, 2 rows"));

  // A failed reload keeps the old rows, and someone's broken dictionary stops no other.
  const std::string token = Token("", project.path("published")).derive(project.name);
  for (const auto& [file, content] : files_in({project.path("published/dictionaries")})) {
    if (file.extension() == ".native") fs::remove(file);
  }
  CHECK_THROWS(project.reload());
  CHECK(project.name_of(1) == "Ann");
  const std::string other = project.define("other", R"(from="people" key="id")");
  project.succeed({"publish", other});
  const Outcome stale = project.run({"status", project.name});
  CHECK(stale.exit_code == 1);
  CHECK_THAT(stale.out,
             Contains("analytics: stale, 2 rows") && Contains("500") && !Contains(token));
  project.run_status();
  project.succeed({"status"});
}

}  // namespace dimsmith::test
