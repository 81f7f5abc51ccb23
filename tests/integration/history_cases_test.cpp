// Plays the files of tests/cases/ on every target. docs/development.md describes their format.

#include <algorithm>

#include <catch2/catch.hpp>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "support/dimension_project.h"

namespace dimsmith::test {
namespace {

using Json = nlohmann::ordered_json;

std::vector<Json> all_cases() {
  std::vector<Json> cases;
  for (const auto& file : fs::directory_iterator(repository_path("tests/cases"))) {
    for (const Json& each : Json::parse(read_file(file.path()))) cases.push_back(each);
  }
  std::ranges::sort(cases, {}, [](const Json& each) { return each.at("name").get<std::string>(); });
  return cases;
}

void write_step(const DimensionProject& project, const Json& setup, const Json& rows) {
  std::string declared;
  Strings names;
  for (const auto& [name, type] : setup.at("columns").items()) {
    names.push_back(name);
    declared += fmt::format(R"(<column name="{}" type="{}"/>)", xml_text(name),
                            xml_text(type.get<std::string>()));
  }
  std::string attributes;
  for (const auto& [name, value] : setup.at("dimension").items()) {
    attributes += fmt::format(R"( {}="{}")", name, xml_text(value.get<std::string>()));
  }
  std::string rules;
  for (const auto& [key, attribute] :
       {std::pair("on_change", "on-change"), std::pair("was", "was")}) {
    const Json stated = setup.value(key, Json::object());
    for (const auto& [name, value] : stated.items()) {
      rules +=
          fmt::format(R"(<column name="{}" {}="{}"/>)", name, attribute, value.get<std::string>());
    }
  }
  project.set_transform(R"(<source name="s" file="rows.jsonl">)" + declared + "</source>",
                        attributes, rules);

  std::string lines;
  for (const Json& row : rows) {
    Json object;
    for (size_t i = 0; i < names.size(); ++i) object[names[i]] = row.at(i);
    lines += object.dump() + "\n";
  }
  project.write("rows.jsonl", lines);
}

void run_sql(const DimensionProject& project, const Json& step) {
  for (const std::string& sql : step.value("sql", Strings())) {
    const bool is_postgres = project.db.system() == System::Postgres;
    project.db.execute({is_postgres ? replace_all(sql, "DATETIME", "TIMESTAMP") : sql});
  }
}

void check_table(const DimensionProject& project, const Json& story) {
  Strings columns = story.at("expect_columns");
  const Json& names = story.at("dimension");
  columns.insert(columns.end(),
                 {names.value("version", "version"), names.value("start", "time_start"),
                  names.value("end", "time_end")});
  Strings actual =
      project.db.lines(fmt::format("SELECT {} FROM d", project.db.session().names(columns)));
  Strings expected = spell_each(story.at("expect"), [](const Json& row) {
    return join(spell_each(row,
                           [](const Json& value) -> std::string {
                             if (value.is_string()) return value;
                             return value.is_null() ? "NULL" : value.dump();
                           }),
                "|");
  });
  std::sort(actual.begin(), actual.end());
  std::sort(expected.begin(), expected.end());
  CHECK(actual == expected);
}

void play(const Json& story, System system) {
  const DimensionProject project(system);
  INFO(story.at("name") << " on " << project.db.system_name() << ": " << story.at("why"));
  const bool is_refused = has(story.value("refused_by", Strings()), project.db.system_name());
  run_sql(project, story);
  Json setup = story;
  for (const Json& load : story.at("loads")) {
    INFO(load.dump().substr(0, 300));
    setup.update(load);
    run_sql(project, load);
    write_step(project, setup, load.at("rows"));
    Strings arguments = load.value("flags", Strings());
    arguments.insert(arguments.end(), {"load", "--json", "--at", load.at("at")});
    const Outcome outcome = project.run(arguments);
    INFO(outcome.err);
    if (is_refused) {
      CHECK(outcome.exit_code == 1);
      CHECK_THAT(outcome.err, Catch::Contains("cannot hold"));
      return;
    }
    CHECK(outcome.exit_code == load.value("exit", 0));
    CHECK_THAT(outcome.err, Catch::Contains(load.value("message", "")));
    if (load.contains("counts")) CHECK(counts_in(outcome.out) == load.at("counts"));
  }
  check_table(project, story);
}

}  // namespace

TEST_CASE("every history case gives its table", "[cases]") {
  const System system = GENERATE(values(kTargetSystems));
  static const std::vector<Json> cases = all_cases();
  DYNAMIC_SECTION(name_of(system)) {
    // A load costs most on ClickHouse. Cases with SQL of their own depend most on the target.
    const int step = system == System::ClickHouse ? rounds("DIMSMITH_CASE_STEP", 4) : 1;
    for (const Json& story : cases) {
      if ((&story - cases.data()) % step != 0 && !contains(story.dump(), R"("sql":)")) continue;
      DYNAMIC_SECTION(story.at("name").get<std::string>()) { play(story, system); }
    }
  }
}

}  // namespace dimsmith::test
