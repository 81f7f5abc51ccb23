#include <algorithm>
#include <sstream>

#include <catch2/catch.hpp>
#include <fmt/core.h>
#include <pugixml.hpp>

#include "support/test_database.h"
#include "support/test_project.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;

void spell_out(pugi::xml_node node) {
  for (const pugi::xml_node child : node.children()) spell_out(child);
  for (const pugi::xml_attribute each : node.attributes()) {
    node.append_child(each.name()).text() = each.value();
  }
  node.remove_attributes();
}

std::string sqlite_connection(const std::string& name, const TestDatabase& database) {
  return fmt::format(R"(<connection name="{}" type="SQLITE" access="Native" database="{}"/>)", name,
                     database.connection().database);
}

/// The .ktr that a case stands for.
std::string ktr_of(pugi::xml_node test, const std::string& connections) {
  pugi::xml_document ktr;
  ktr.load_string(
      fmt::format(R"(<transformation><info><parameters/></info>{}<order/></transformation>)",
                  connections)
          .c_str());
  pugi::xml_node root = ktr.first_child();
  for (const pugi::xml_node each : test.parent().children("parameter")) {
    root.child("info").child("parameters").append_copy(each);
  }
  for (const pugi::xml_node each : test.children()) root.append_copy(each);
  const std::string output = fmt::format(R"(<step type="TableOutput" connection="dw" table="{}"/>)",
                                         test.attribute("name").value());
  if (!test.child("rows").empty()) root.append_buffer(output.data(), output.size());

  std::string previous;
  int count = 0;
  for (pugi::xml_node step : root.children()) {
    if (step.name() == std::string("read")) {
      step.set_name("step");
      step.append_attribute("sql") = step.text().get();
      step.append_attribute("type") = "TableInput";
      step.append_attribute("connection") = "db";
      previous.clear();
    }
    if (step.name() != std::string("step")) continue;
    if (!step.attribute("name"))
      step.append_attribute("name") = fmt::format("step {}", ++count).c_str();
    for (const std::string& from :
         split(step.attribute("after").as_string(previous.c_str()), ',')) {
      if (from.empty()) continue;
      pugi::xml_node hop = root.child("order").append_child("hop");
      hop.append_attribute("from") = from.c_str();
      hop.append_attribute("to") = step.attribute("name").value();
    }
    previous = step.attribute("name").value();
  }
  spell_out(root);
  std::ostringstream text;
  ktr.save(text, "", pugi::format_raw);
  return text.str();
}

Strings sorted(Strings lines) {
  std::ranges::sort(lines);
  return lines;
}

/// Writes a case as a .ktr that reads `source`, and gives its path.
std::string write_case(TestProject& project, const std::string& xml, const TestDatabase& source,
                       const TestDatabase& target) {
  pugi::xml_document document;
  REQUIRE(document.load_string(xml.c_str()));
  const Connection& server = source.connection();
  const std::string connection = fmt::format(
      R"(<connection name="db" type="{}" server="{}" port="{}" database="{}" username="{}" password="x"/>)",
      source.system() == System::Postgres ? "POSTGRESQL" : "MYSQL", server.host, server.port,
      server.database, server.user);
  project.environment["KETTLE_HOME"] = project.path();
  project.environment["DB_PASSWORD"] = server.password;
  const std::string file = document.first_child().attribute("name").value() + std::string(".ktr");
  project.write(file, ktr_of(document.first_child(), connection + sqlite_connection("dw", target)));
  return project.path(file);
}

TEST_CASE("a converted lookup on MySQL follows the collation", "[kettle][steps]") {
  const TestDatabase source(System::MariaDb);
  const TestDatabase target(System::Sqlite);
  source.execute({"CREATE TABLE town (town_id VARCHAR(9) COLLATE utf8mb4_general_ci, n INT)",
                  "INSERT INTO town VALUES ('Zürich', 1), ('zurich', 2), ('कुल', 3)",
                  "CREATE TABLE visit LIKE town",
                  "INSERT INTO visit VALUES ('ZURICH ', 1), ('कल', 2), ('कुल', 3)"});
  TestProject project;
  project.succeed({"convert", write_case(project, R"(<case name="found">
      <read>SELECT n, town_id FROM visit</read>
      <step type="DBLookup" connection="db"><lookup table="town" orderby="n">
        <key name="town_id" field="town_id" condition="="/><value name="n" rename="hit"/></lookup></step>
      <rows/></case>)",
                                         source, target)});
  project.succeed({"load"});
  CHECK(target.lines("SELECT n, hit FROM found ORDER BY n") == Strings{"1|1", "2|NULL", "3|3"});
}

TEST_CASE("a converted query reads the clock of Kettle's session", "[kettle][steps]") {
  const System system = GENERATE(System::MariaDb, System::Postgres);
  const TestDatabase source(system);
  const TestDatabase target(System::Sqlite);
  source.execute({"CREATE TABLE t (id INT)", "INSERT INTO t VALUES (1)"});
  TestProject project;
  const auto convert = [&](const std::string& sql) {
    const std::string xml = "<case name='clock'><read>" + sql + "</read><rows/></case>";
    return Strings{"convert", "--timezone", "Asia/Tokyo", write_case(project, xml, source, target)};
  };
  CHECK_THAT(project.fail_with(1, convert("SELECT id FROM t WHERE seen > Now()")),
             Contains("its SQL reckons with Now()"));
  project.succeed(convert("SELECT LOCALTIMESTAMP AS seen, now(), CURRENT_DATE today FROM t"));
  project.succeed({"load"});
  // The MariaDB server's own zone is Tokyo's too.
  CHECK(target.value(
            "SELECT CAST(round((julianday(seen) - julianday('now', '+9 hours')) * 24) AS INT) "
            "FROM clock WHERE date(seen) = today") == "0");
}

TEST_CASE("converted Kettle steps give Kettle's rows, or are refused", "[kettle][steps]") {
  pugi::xml_document document;
  REQUIRE(document.load_file(repository_path("tests/data/kettle/steps.xml").c_str()));
  const pugi::xml_node cases = document.child("cases");
  const TestDatabase source(System::Sqlite);
  const TestDatabase target(System::Sqlite);
  for (const pugi::xml_node each : cases.children("setup")) source.execute({each.text().get()});
  TestProject project;
  project.environment["KETTLE_HOME"] = project.path();
  project.write("prices.csv", "a;b;c;d;e\n1;\" a;b \";1.234,5;01/02/2024;yes\n;  ;;;n\n");
  project.write("prices.xlsx", read_file(repository_path("tests/data/prices.xlsx")));
  // A zone with daylight saving, so that no step can pass by taking the clock for UTC.
  Strings good = {"convert", "--timezone", "America/New_York"};
  Strings bad = {"convert"};
  for (const pugi::xml_node test : cases.children("case")) {
    const std::string file = test.attribute("name").value() + std::string(".ktr");
    project.write(file,
                  ktr_of(test, sqlite_connection("db", source) + sqlite_connection("dw", target)));
    (test.child("rows").empty() ? bad : good).push_back(project.path(file));
  }

  const std::string refusals = project.fail_with(1, bad);
  CHECK_FALSE(fs::exists(project.path("transforms")));
  project.succeed(good);
  const Outcome loaded = project.run({"load"});
  INFO(loaded.out << loaded.err);
  REQUIRE(loaded.exit_code == 0);
  for (const pugi::xml_node test : cases.children("case")) {
    const std::string name = test.attribute("name").value();
    INFO(name);
    for (const pugi::xml_node refusal : test.children("refusal")) {
      CHECK_THAT(refusals, Contains(refusal.text().get()));
    }
    if (test.child("rows").empty()) continue;
    CHECK(sorted(target.lines("SELECT * FROM `" + name + "`")) ==
          sorted(split(replace_all(test.child_value("rows"), " ; ", "\n"), '\n')));
  }
}

}  // namespace
}  // namespace dimsmith::test
