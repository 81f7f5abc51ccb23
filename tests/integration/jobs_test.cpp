// Transforms that run side by side give what they would one after another.

#include <csignal>

#include <catch2/catch.hpp>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "connectors/registry.h"
#include "support/dimension_project.h"

namespace dimsmith::test {
namespace {

void define(const TestProject& project, const std::string& name, const std::string& body) {
  project.write("transforms/" + name + ".xml", "<transform>" + body + "</transform>");
}

std::string dimension_of(const std::string& table) {
  return fmt::format(
      R"(<source name="s" connection="db" table="{}"/><dimension connection="db" key="id"/>)",
      table);
}

std::string statuses(const std::string& report) {
  return join(spell_each(nlohmann::json::parse(report).at("transforms"),
                         [](const nlohmann::json& each) {
                           return each.at("name").get<std::string>() +
                                  (each.contains("error") ? "!" : "");
                         }),
              " ");
}

}  // namespace

TEST_CASE("jobs keep the project's order, and stay out of each other's way", "[jobs]") {
  const DimensionProject project(GENERATE(values(kTargetSystems)));
  const TestDatabase& db = project.db;
  INFO(db.system_name());
  db.execute({"CREATE TABLE s (id INT PRIMARY KEY, n INT)", "INSERT INTO s VALUES (1, 1), (2, 2)"});
  for (int i = 0; i < 8; ++i) define(project, fmt::format("d{}", i), dimension_of("s"));
  define(project, "e", dimension_of("missing"));
  define(project, "f", R"(<source name="e" transform="e"/>)");
  define(project, "g",
         R"(<source name="d" transform="d7"/><select>SELECT sum(n) AS n FROM d</select>)");
  define(project, "h", R"(<source name="g" transform="g"/><table connection="db" name="total"/>)");
  define(project, "i",
         R"(<source name="s" connection="db" table="s"/><table connection="db" name="twice"/>)");
  define(
      project, "j",
      R"(<source name="s" connection="db" table="s"/><table connection="db" name="twice" mode="append"/>)");
  for (int day = 1; day <= 2; ++day) {
    const Outcome outcome = project.run({"load", "--jobs=8", "--json", "--at", january(day)});
    INFO(outcome.err);
    CHECK(outcome.exit_code == 1);
    CHECK(statuses(outcome.out) == "d0 d1 d2 d3 d4 d5 d6 d7 e! f! g h i j");
    CHECK(db.value("SELECT n FROM total") == (day == 1 ? "3" : "5"));
    CHECK(db.value("SELECT count(*) AS n FROM twice") == "4");
    CHECK(db.value("SELECT count(*) AS n FROM d3") == std::to_string(2 * day));
    db.execute({"UPDATE s SET n = n + 1"});
  }
  CHECK_THAT(project.fail_with(2, {"load", "--jobs=0"}), Catch::Contains("from 1 to 64"));
}

TEST_CASE("an interrupt reports a job that ended before its turn", "[jobs]") {
  const DimensionProject project(System::MariaDb);
  project.db.execute({"CREATE TABLE s (id INT PRIMARY KEY)", "INSERT INTO s VALUES (1)"});
  for (const char* name : {"a", "b"}) define(project, name, dimension_of("s"));
  const auto holder = open_target(project.db.connection(), Access::Write);
  REQUIRE(holder->lock("a", 0));
  const auto process = project.start({"load", "--jobs=2", "--json"});
  wait_until("the second table", [&] { return has(names_of(project.db.session().tables()), "b"); });
  process->signal(SIGINT);
  const Outcome outcome = process->wait();
  CHECK(statuses(outcome.out) == "a! b");
  CHECK_THAT(outcome.err, Catch::Contains("not loaded: a\n"));
}

}  // namespace dimsmith::test
