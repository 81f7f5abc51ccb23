// Awkward names of tables and columns, in sources and targets.

#include <algorithm>

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "support/dimension_project.h"

namespace dimsmith::test {
namespace {

const Strings kNames = {"two words", "it's",  "say \"hi\"", "back`tick", "a.b",  "why?",
                        "100%",      "%s {}", "select",     "Order",     "имя",  "名前",
                        "back\\",    "a;--b", "$1",         "/*",        "1",    "NULL",
                        "c0",        "v1",    "t",          "gone",      "time", "finish"};
const std::string kKey = "the \"key\" `?`.'é'";
const std::string kSource = "from \"a\".`b` 'c' ?% я";
const std::string kTarget = "to \"a\".`b` 'c' ?% я\\";

void check_names(System system) {
  const DimensionProject project(system);
  INFO(project.db.system_name());
  Database& db = project.db.session();
  const std::string source = db.name(kSource);
  const auto set_all = [&](const Strings& names, const std::string& value) {
    for (const std::string& name : names) {
      db.execute(fmt::format("UPDATE {} SET {} = '{}'", source, db.name(name), value));
    }
  };
  const auto add = [&](const Strings& names) {
    for (const std::string& name : names) {
      db.execute(fmt::format("ALTER TABLE {} ADD {} VARCHAR(5)", source, db.name(name)));
    }
    set_all(names, "old");
  };
  const auto set_rules = [&](const std::string& rules) {
    project.set_transform(
        fmt::format(R"(<source name="s" connection="db" table="{}"/>)", xml_text(kSource)),
        fmt::format(R"(table="{}" key="{}" technical-key="t k?" start="from" end="it's `over`")",
                    xml_text(kTarget), xml_text(kKey)),
        rules);
  };

  db.execute(fmt::format("CREATE TABLE {} ({} INTEGER NOT NULL)", source, db.name(kKey)));
  db.execute(fmt::format("INSERT INTO {} VALUES (7)", source));
  add(kNames);
  set_rules("");
  REQUIRE(project.load(1) == "1 0 0 0 0");
  Strings all = spell_each(kNames, [](const std::string& name) { return name + name; });
  add(all);
  CHECK(project.load(2) == "0 0 1 0 0");
  all.insert(all.end(), kNames.begin(), kNames.end());
  set_all(all, "new");
  CHECK(project.load(3) == "0 1 0 0 0");

  db.execute(fmt::format("ALTER TABLE {} DROP COLUMN {}", source, db.name("back`tick")));
  const std::string renamed = "`new' \"name\"?";
  db.execute(
      fmt::format("ALTER TABLE {} ADD {} VARCHAR(9) DEFAULT 'new'", source, db.name(renamed)));
  set_rules(fmt::format(R"(<column name="{}" was="back`tick"/>)", xml_text(renamed)));
  CHECK(project.load(4) == "0 0 0 0 1");
  std::replace(all.begin(), all.end(), std::string("back`tick"), renamed);
  CHECK(project.db.lines(
            fmt::format("SELECT {} FROM {} ORDER BY version", db.names(all), db.name(kTarget))) ==
        Strings{join(Strings(all.size(), "old"), "|"), join(Strings(all.size(), "new"), "|")});

  project.write("dictionaries/d.xml", R"(<dictionary name="d" from="t"/>)");
  project.succeed({"run", "--at", january(5)});
  const Strings lookups = spell_each(all, [](const std::string& name) {
    return fmt::format("dictGet('d', {}, 7)", enclose(replace_all(name, "\\", "\\\\"), '\''));
  });
  CHECK(project.succeed({"sql", "SELECT " + join(lookups)}) ==
        join(Strings(all.size(), "new"), "\t") + "\n");
}

}  // namespace

TEST_CASE("any name works for a table or column", "[names]") {
  check_names(GENERATE(values(kSqlSystems)));
}

TEST_CASE("a column with a keyword in its name widens again and again", "[names]") {
  const DimensionProject project(GENERATE(values(kSqlSystems)));
  for (int scale = 1; scale <= 3; ++scale) {
    project.set_select(
        fmt::format("SELECT 1 AS id, toDecimal64(2, {}) AS `paid as \"check\"`", scale),
        R"(key="id" table="unique `visitors`")");
    CHECK(project.load(scale) == (scale == 1 ? "1 0 0 0 0" : "0 0 0 0 1"));
  }
}

TEST_CASE("any name works on MySQL", "[mysql9]") { check_names(System::Mysql9); }

}  // namespace dimsmith::test
