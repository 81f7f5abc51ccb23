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
