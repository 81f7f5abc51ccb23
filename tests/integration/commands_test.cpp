#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "support/dimension_project.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;

/// A dimension and a dictionary over `rows.csv`.
struct People : DimensionProject {
  explicit People(System system = System::Sqlite) : DimensionProject(system) {
    set_rules(R"(key="id")");
    write("dictionaries/people.xml", R"(<dictionary from="t"/>)");
  }

  void set_rules(const std::string& attributes, const std::string& more = {}) const {
    set_transform(R"(<source name="s" file="rows.csv"/>)" + more, attributes);
  }

  std::string run_night(int day, const std::string& csv) const {
    write("rows.csv", csv);
    return counts_in(succeed({"run", "--json", "--at", january(day)}));
  }

  std::string dictionary() const {
    return succeed({"sql", "SELECT * FROM dictionary('people') ORDER BY id", "--format", "Values"});
  }

  /// Whether any file of the project but its source has that text.
  bool keeps(std::string_view text) const {
    for (const auto& file : fs::recursive_directory_iterator(path())) {
      if (file.is_regular_file() && file.path().extension() != ".csv" &&
          contains(read_file(file), text))
        return true;
    }
    return false;
  }
};

}  // namespace

TEST_CASE("the command line is checked, and helps", "[commands]") {
  const People project;
  CHECK_THAT(project.succeed({"--help"}), Contains("undo NAME") && Contains("Exit codes"));
  CHECK_THAT(project.succeed({"load", "--help"}), Contains("--allow-deletes"));
  CHECK_THAT(project.succeed({"--version", "--json"}), Catch::StartsWith(R"({"version":"0.)"));
  CHECK(project.fail_with(2, {"lod"}) == "error: unknown command 'lod'; did you mean 'load'?\n");
  CHECK_THAT(project.fail_with(2, {"load", "--allow-delete"}),
             Contains("did you mean '--allow-deletes'"));
  CHECK_THAT(project.fail_with(2, {"run", "peple"}), Contains("did you mean 'people'"));
  CHECK_THAT(project.fail_with(2, {"load", "--at", "2026-02-30"}), Contains("--at takes a time"));
  CHECK(project.run({"history", "t", "--json"}).out ==
        R"({"error":"usage: dimsmith history NAME KEY..."})"
        "\n");

  project.write("rows.csv", "id,name\n-1,a\n");
  project.succeed({"--at", "2026-01-01T02:00:00+02:00", "load"});
  CHECK(project.db.value("SELECT load_time FROM dimsmith_loads") == january(1));
  CHECK_THAT(project.succeed({"history", "t", "-1"}), Contains("\t-1\ta\n"));
}

TEST_CASE("plan shows what the load then does, and writes nothing", "[commands]") {
  const People project(GENERATE(values(kTargetSystems)));
  project.write("rows.csv", "id,name\n1,Ann\n2,Bob\n3,Cy\n");
  CHECK_THAT(project.succeed({"plan"}),
             Contains("3 inserted") && Contains("CREATE TABLE") && Contains("inserted id = 1"));
  CHECK_THROWS(project.db.lines("SELECT * FROM dimsmith_loads"));
  CHECK_FALSE(fs::exists(project.path("published")));
  project.run_night(1, project.read("rows.csv"));

  project.write("rows.csv", "id,name,city\n1,Anne,Leeds\n2,Bob,York\n4,Di,Hull\n");
  const Strings before = project.db.lines("SELECT * FROM d ORDER BY tk");
  CHECK_THAT(project.succeed({"plan"}),
             Contains("ADD COLUMN") &&
                 Contains("versioned id = 1: name 'Ann' -> 'Anne', city NULL -> 'Leeds'") &&
                 Contains("overwritten id = 2: city NULL -> 'York'") &&
                 Contains("closed id = 3: name 'Cy'") &&
                 Contains("inserted id = 4: name 'Di', city 'Hull'") && Contains("+") &&
                 Contains("<name>city</name>"));
  const std::string planned = counts_in(project.succeed({"plan", "--json"}));
  CHECK(project.db.lines("SELECT * FROM d ORDER BY tk") == before);
  CHECK(planned == "1 1 1 1 0");
  CHECK(project.load(2) == planned);
}

TEST_CASE("a check stops a load before anything is written, or warns", "[commands]") {
  const People project;
  project.set_rules(R"(key="id")",
                    R"(<check name="has-name">SELECT id, name FROM result WHERE name IS NULL</check>
    <check name="small" severity="warn">SELECT id FROM s WHERE id > 1</check>)");
  project.write("rows.csv", "id,name\n1,Ann\n2,\n");
  CHECK_THAT(
      project.refused_load(1),
      Contains("check 'has-name' (transforms/t.xml:1) found 1 row:\n  id = '2', name = NULL"));
  CHECK_THROWS(project.db.lines("SELECT * FROM d"));
  project.write("rows.csv", "id,name\n1,Ann\n2,Bob\n");
  CHECK_THAT(project.fail_with(0, {"load"}), Contains("warning: transform 't': check 'small'"));

  project.set_rules(R"(key="id")", R"(<check name="typo">SELECT nope FROM result</check>)");
  CHECK_THAT(project.fail_with(1, {"check"}), Contains("transforms/t.xml:1") && Contains("`nope`"));
}

TEST_CASE("transforms run after those that they read", "[commands]") {
  const People project;
  const auto reader = [](const std::string& of, const std::string& rest) {
    return fmt::format(R"(<transform><source name="s" transform="{}"{}</transform>)", of, rest);
  };
  project.write("transforms/a.xml", reader("b", R"(/><dimension connection="db" key="id"/>)"));
  project.write(
      "transforms/b.xml",
      reader(
          "t",
          R"( rows="history"/><select>SELECT id, count() AS versions FROM s GROUP BY id</select>)"));
  project.write(
      "transforms/z.xml",
      R"(<transform><select>SELECT 1 AS id</select><dimension connection="db" key="id"/></transform>)");
  project.write("rows.csv", "id,name\n1,Ann\n");
  project.succeed({"check"});
  project.load(1);
  project.write("rows.csv", "id,name\n1,Anne\n");
  CHECK_THAT(project.succeed({"plan"}), Contains("versioned id = 1: versions '1' -> '2'"));
  project.succeed({"load", "t", "--at", january(2)});
  project.succeed({"load", "a", "--at", january(2)});
  CHECK(project.db.lines("SELECT versions FROM a ORDER BY version") == Strings{"1", "2"});

  project.write("rows.csv", "id,name\n1,x\n1,y\n");
  const Outcome failed = project.run({"load", "--at", january(3)});
  CHECK(failed.exit_code == 1);
  CHECK_THAT(failed.err, Contains("transform 'a': not run, because transform 'b' failed"));
  CHECK_THAT(failed.out, Contains("z: 1 row read"));

  project.write("transforms/b.xml", reader("a", "/>"));
  CHECK_THAT(project.fail_with(2, {"load"}),
             Contains("transforms/b.xml:1") && Contains("cycle: a -> b -> a"));
  project.write("transforms/b.xml", reader("zz", "/>"));
  CHECK_THAT(project.fail_with(2, {"load"}), Contains("no transform 'zz'; did you mean 'z'?"));
}

TEST_CASE("undo takes loads back one by one, and publishes again", "[commands]") {
  const People project(GENERATE(values(kTargetSystems)));
  project.run_night(1, "id,name\n1,Ann\n2,Bob\n");
  project.run_night(2, "id,name\n1,Anne\n2,Bob\n");
  project.run_night(9, "id,name,city\n1,Ann,Leeds\n3,Cy,York\n");
  fs::remove_all(project.path(".dimsmith"));
  CHECK_THAT(project.succeed({"undo", "t"}),
             Contains("took back the load at 2026-01-09 00:00:00: 2 rows removed, 2 restored"));
  CHECK(project.dictionary() == "(1,'Anne',NULL),(2,'Bob',NULL)");
  project.succeed({"undo", "t"});
  CHECK(project.versions("id, name, city") ==
        Strings{"1|Ann|NULL|1|first|open", "2|Bob|NULL|1|first|open"});

  // The load time is free again, the column is new again, and the tks are not.
  CHECK(project.run_night(3, "id,name,city\n1,Ann,Leeds\n2,Rob,York\n") == "0 1 1 0 0");
  CHECK(project.db.value("SELECT max(tk) AS tk FROM d") == "6");

  const std::string edit =
      GENERATE("UPDATE d SET name = 'x' WHERE tk = 6", "UPDATE d SET version = 7 WHERE tk = 6",
               "DELETE FROM d WHERE tk = 2", "UPDATE d SET name = 'x' WHERE tk = 2",
               "UPDATE d SET version = 7 WHERE tk = 2");
  project.db.execute({edit});
  CHECK_THAT(project.fail_with(1, {"undo", "t"}), Contains("have been edited since"));
}

TEST_CASE("undo takes a column that was widened by hand for no edit", "[commands]") {
  const DimensionProject project(System::MariaDb);
  for (const int day : {1, 2}) {
    project.set_select(fmt::format("SELECT toInt32(1) AS id, toDecimal32({}, 1) AS n", day));
    project.load(day);
  }
  project.db.execute(
      {"ALTER TABLE d MODIFY tk BIGINT UNSIGNED, MODIFY version BIGINT, MODIFY n DECIMAL(20, 1)"});
  project.succeed({"undo", "t"});
  CHECK(project.versions("n") == Strings{"1.0|1|first|open"});
}

TEST_CASE("undo of the first load empties the table, and then has nothing to do", "[commands]") {
  const People project;
  project.run_night(1, "id,name\n1,Ann\n");
  project.succeed({"undo", "t"});
  CHECK(project.versions("id").empty());
  CHECK(project.dictionary().empty());
  CHECK_THAT(project.fail_with(1, {"undo", "t"}), Contains("no load that can be taken back"));
}

TEST_CASE("undo stops at a load that renamed a column, and at an edit of a first load",
          "[commands]") {
  const People project;
  project.run_night(1, "id,name\n1,Ann\n2,Bob\n");
  project.db.execute({"UPDATE d SET time_start = '2020-01-01 00:00:00' WHERE id = 2"});
  CHECK_THAT(project.fail_with(1, {"undo", "t"}), Contains("have been edited since"));
  project.write("rows.csv", "id,title\n1,Anne\n2,Bob\n");
  project.set_transform(R"(<source name="s" file="rows.csv"/>)", R"(key="id")",
                        R"(<column name="title" was="name"/>)");
  project.succeed({"run", "--allow-drop"});
  project.succeed({"undo", "t"});
  CHECK(project.dictionary() == "(1,'Ann'),(2,'Bob')");
  CHECK_THAT(project.fail_with(1, {"undo", "t"}), Contains("no load that can be taken back"));
}

TEST_CASE("erase reaches events from before a snapshot load", "[commands]") {
  const People project;
  project.set_rules(R"(key="id" input="changes" effective="at")");
  project.run_night(1, "id,name,at\n1,Marker,2025-01-01\n");
  project.set_transform(R"(<source name="s" file="rows.csv"/>)", R"(key="id")",
                        R"(<column name="title" was="name"/>)");
  project.write("rows.csv", "id,title\n1,Marker\n");
  project.succeed({"run", "--allow-drop"});
  project.succeed({"erase", "t", "1", "--columns", "title"});
  CHECK_FALSE(contains(read_file(project.db.connection().database), "Marker"));
}

TEST_CASE("the SELECT wraps no date around, and mixes no types", "[commands]") {
  const People project;
  project.write("rows.csv", "id,born,price\n1,1955-03-07,\n2,2001-02-03,2.50\n");
  const auto select = [&](const std::string& value) {
    project.set_rules(
        R"(key="id")",
        fmt::format("<select>SELECT id, {0} AS v FROM s UNION SELECT id, {0} FROM s</select>",
                    value));
  };
  select("DATE(born)");
  CHECK_THAT(project.refused_load(1), Contains("use toDate32(x)"));
  select("IFNULL(price, 'none')");
  CHECK_THAT(project.refused_load(1), Contains("cast the values to one type"));
  select("concat(LAST_DAY(born), ' ', IFNULL(CAST(GREATEST(price, 3) AS CHAR), '-'))");
  project.load(1);
  CHECK(project.db.lines("SELECT v FROM d ORDER BY id") == Strings{"1955-03-31 -", "2001-02-28 3"});
}

TEST_CASE("history shows one key, matched exactly", "[commands]") {
  const People project(GENERATE(values(kTargetSystems)));
  project.set_rules(R"(key="shelf,slot")");
  project.write("rows.csv", "shelf,slot,item\nm,1,nut\nM,1,pin\n");
  project.load(1);
  project.write("rows.csv", "shelf,slot,item\nm,1,cog\nM,1,pin\n");
  project.load(2);
  CHECK(project.succeed({"history", "t", "m", "1"}) ==
        "tk\tversion\ttime_start\ttime_end\tshelf\tslot\titem\n"
        "2\t1\t1900-01-01 00:00:00\t2026-01-02 00:00:00\tm\t1\tnut\n"
        "3\t2\t2026-01-02 00:00:00\t2199-12-31 23:59:59\tm\t1\tcog\n");
  CHECK_THAT(project.succeed({"history", "t", "M", "1", "--json"}),
             Contains(R"("versions":[{"tk":1,"version":1,"time_start":"1900-01-01 00:00:00")"));
  CHECK_THAT(project.fail_with(1, {"history", "t", "m ", "1"}), Contains("no version of that key"));
  CHECK_THAT(project.fail_with(2, {"history", "t", "m"}),
             Contains("(shelf, slot), so give 2 values"));
  CHECK_THAT(project.fail_with(2, {"history", "t", "m", "x"}),
             Contains("'x' is no value of the key column 'slot'"));
}

TEST_CASE("erase leaves no copy of a key's values", "[commands]") {
  const People project(GENERATE(values(kTargetSystems)));
  project.set_transform(R"(<source name="s" file="rows.csv"/>)",
                        R"(key="id" input="changes" effective="at")",
                        R"(<column name="mail" on-change="overwrite"/>)");
  project.run_night(1,
                    "id,name,mail,at\n1,Marker1,marker@a,2025-01-01\n2,Bob,marker@b,2025-01-01\n");
  project.run_night(
      2, "id,name,mail,at,n\n1,Marker1,marker@c,2025-02-01,1\n1,Marker2,marker@c,2025-03-01,1\n");
  REQUIRE(project.keeps("Marker"));

  CHECK_THAT(project.succeed({"erase", "t", "1"}), Contains("2 rows removed"));
  CHECK_THAT(project.succeed({"erase", "t", "2", "--columns", "mail"}), Contains("1 blanked"));
  CHECK(project.versions("id, name, mail") == Strings{"2|Bob|NULL|1|2025-01-01|open"});
  CHECK(project.db.lines("SELECT id, name, mail FROM dimsmith_events_d") == Strings{"2|Bob|NULL"});
  CHECK(project.db.lines("SELECT part FROM dimsmith_undo").empty());
  CHECK(project.dictionary() == "(2,'Bob',NULL,NULL)");
  CHECK_FALSE(project.keeps("arker"));
  if (project.db.system() == System::Sqlite)
    CHECK_FALSE(contains(read_file(project.db.connection().database), "arker"));

  CHECK_THAT(project.fail_with(1, {"undo", "t"}), Contains("no load that can be taken back"));
  CHECK_THAT(project.fail_with(1, {"erase", "t", "1"}), Contains("no version of that key"));
  CHECK_THAT(project.fail_with(2, {"erase", "t", "2", "--columns", "id"}),
             Contains("cannot be blanked"));
  CHECK_THAT(project.fail_with(2, {"erase", "t", "2", "--columns", "mial"}),
             Contains("did you mean 'mail'"));
}

TEST_CASE("status gives the last load, and fails if it is too old", "[commands]") {
  const People project;
  CHECK_THAT(project.succeed({"status"}), Contains("t: never loaded"));
  project.run_night(1, "id,name\n1,Ann\n");
  CHECK_THAT(project.succeed({"status"}), Contains("t: loaded 2026-01-01 00:00:00") &&
                                              Contains("1 inserted") &&
                                              Contains("dictionary people"));
  CHECK_THAT(project.run({"status", "--max-age", "26h", "--json"}).out,
             Contains(R"("status":"stale")"));
  project.fail_with(1, {"status", "--max-age", "26h"});
  project.succeed({"run"});
  project.succeed({"status", "--max-age", "26h"});
}

TEST_CASE("a damaged cache costs only time", "[commands]") {
  const People project;
  project.run_night(1, "id,name\n1,Ann\n2,Bob\n");
  for (const auto& file : fs::directory_iterator(project.path(".dimsmith/cache"))) {
    if (file.path().extension() != ".native") continue;
    // This turns the key 2 into a second 1.
    write_atomically(file, replace_all(read_file(file), std::string_view("\2\0\0\0\0\0\0\0", 8),
                                       std::string_view("\1\0\0\0\0\0\0\0", 8)));
  }
  CHECK(project.run_night(2, "id,name\n1,Ann\n") == "0 0 0 1 1");
}

}  // namespace dimsmith::test
