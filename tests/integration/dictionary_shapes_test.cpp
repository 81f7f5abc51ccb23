// Layouts, attributes, and the choice of rows and columns.

#include <catch2/catch.hpp>

#include "dictionary/capabilities.h"
#include "support/published.h"
#include "support/test_database.h"

namespace dimsmith::test {

using Catch::Contains;

TEST_CASE("each layout is loaded and queried", "[dictionary]") {
  const Published project(GENERATE(true, false));
  const bool old = project.server.takes_xml();
  struct Case {
    std::string layout, type;
    bool on_old = false;
  };
  std::vector<Case> cases = {{"flat", "Flat", true},
                             {"hashed", "Hashed", true},
                             {"cache", "Cache", true},
                             {"range_hashed", "RangeHashed", true},
                             {"complex_key_hashed", "ComplexKeyHashed", true},
                             {"complex_key_cache", "ComplexKeyCache", true},
                             {"sparse_hashed", "SparseHashed"},
                             {"hashed_array", "HashedArray"},
                             {"direct", "Direct"},
                             {"complex_key_sparse_hashed", "ComplexKeySparseHashed"},
                             {"complex_key_hashed_array", "ComplexHashedArray"},
                             {"complex_key_range_hashed", "ComplexKeyRangeHashed"},
                             {"complex_key_direct", "ComplexKeyDirect"}};
  std::erase_if(cases, [&](const Case& each) { return old && !each.on_old; });
  for (const Case& each : cases) {
    project.define(each.layout + "0",
                   fmt::format(R"(from="people" layout="{}" rows="{}")", each.layout,
                               contains(each.layout, "range") ? "history" : "current"));
  }
  project.transform("nets",
                    "SELECT * FROM values('net String, name String', ('10.0.0.0/8', 'wide'), "
                    "('10.1.0.0/16', 'narrow'), ('2001:db8::/32', 'six'))");
  const std::string trie = project.define("trie", R"(from="nets" key="net" layout="ip_trie")");
  const std::string sized = project.define("sized", R"(from="people" layout="cache")",
                                           R"(<option name="size_in_cells" value="2048"/>)");
  const auto check_all = [&](const std::string& expected) {
    for (const Case& each : cases) {
      INFO(each.layout);
      std::string key = each.layout.starts_with("complex") ? "tuple(toInt32(x))" : "toUInt64(x)";
      if (contains(each.layout, "range")) key += ", toDateTime(4000000000)";
      CHECK(project.answers(project.lookup(project.name + "_" + each.layout + "0", "name", key),
                            "2, 1, 3") == expected);
      CHECK(project.live("type", "_" + each.layout + "0") == each.type);
    }
  };
  project.run_status({"--at", "2026-01-01"});
  check_all("Bob|Ann|");
  CHECK(project.answers(project.lookup(trie, "name", "tuple(IPv4StringToNum(x))"),
                        "'10.1.2.3', '10.2.0.1', '11.0.0.1'") == "narrow|wide|");
  CHECK(project.answers(project.lookup(trie, "name", "tuple(IPv6StringToNum(x))"),
                        "'2001:db8::1'") == "six");
  CHECK(project.live("round(element_count / load_factor)", "_sized") == "2048");

  // A cache must forget what it held, the keys that it did not find too.
  project.set_rows("1,Anna\n3,Cy\n");
  project.run_status();
  check_all("|Anna|Cy");
  CHECK_THAT(project.succeed({"publish"}), !Contains("reloaded"));
  project.succeed({"status"});
}

TEST_CASE("a layout that dimsmith does not know goes by name", "[dictionary]") {
  const Published project(false);
  project.transform("areas",
                    "SELECT [[0., 0.], [0., 2.], [2., 2.], [2., 0.]] AS ring, 'square' AS name");
  const std::string areas =
      project.define("areas", R"(from="areas" key="ring" layout="polygon_simple")",
                     R"(<option name="store_polygon_key_column" value="1"/>)");
  project.run_status();
  CHECK(project.answers(project.lookup(areas, "name", "(toFloat64(x), 1.)"), "1, 3") == "square|");
}

TEST_CASE("auto picks by the keys and the server", "[dictionary]") {
  const Published project(GENERATE(true, false));
  const bool old = project.server.takes_xml();
  project.transform("many", "SELECT number * 2 AS id, toUInt8(7) AS n FROM numbers(250001)");
  const std::string many = project.define("many", R"(from="many" key="id")");
  project.transform("huge", "SELECT 18446744073709551615 AS id, toUInt8(7) AS n");
  const std::string huge = project.define("huge", R"(from="huge" key="id")");
  project.run_status();
  CHECK(project.live("type", "_many") == (old ? "Hashed" : "Flat"));
  CHECK(project.answers(project.lookup(many, "n", "toUInt64(x)", "UInt8"), "499999, 500000") ==
        "0|7");
  CHECK(project.answers(project.lookup(huge, "n", "x", "UInt8"), "18446744073709551615") == "7");
  CHECK_THAT(project.succeed({"plan"}),
             Contains(old ? "layout hashed, 250001 keys up to 500000 are too many for flat"
                          : "layout flat, 250001 keys up to 500000 fit an array") &&
                 Contains("would leave most of an array empty"));
  CHECK(contains(project.succeed({"config", many, old ? "--quiet" : "--ddl"}),
                 "flat(initial_array_size 524288 max_array_size 524288)") != old);

  project.define("huge", R"(from="huge" key="id" layout="flat")");
  const std::string text = project.define("text", R"(from="people" layout="ip_trie")");
  CHECK_THAT(project.fail_with(3, {"publish", huge, text}),
             Contains(R"(too large for layout="flat")") && Contains("ip_trie needs a key of one"));
}

TEST_CASE("capabilities follow the version", "[dictionary]") {
  const auto flags = [](const std::string& version) {
    const Capabilities has = Capabilities::of_version(version);
    return fmt::format("{:d}{:d}{:d}{:d}{:d}", has.credentials, has.ddl, has.modern_layouts,
                       has.modern_types, has.address_types);
  };
  CHECK(spell_each(Strings{"18.16.1", "20.3.1", "22.3.20.29", "22.12.1", "23.8.1", "100.1"},
                   flags) == Strings{"00000", "10000", "11100", "11110", "11111", "11111"});
  CHECK_THROWS_WITH(flags("1.1.54394"), Contains("needs ClickHouse 18.16 or later"));
}

TEST_CASE("attributes are adjusted, added and left out", "[dictionary]") {
  Published project(GENERATE(true, false));
  const bool old = project.server.takes_xml();
  project.transform("staff", R"(
    SELECT * FROM values('id UInt32, boss Nullable(UInt32), name String, pay Nullable(Int32),
                          since Nullable(DateTime), secret String',
      (1, NULL, 'Ann', 90, '2020-01-01 00:00:00', 'x'), (2, 1, 'Bob', NULL, NULL, 'y'),
      (3, 2, 'Cy', 10, NULL, 'z'), (4, 2, 'O''Neil', 5, NULL, 'w')))");
  const std::string staff = project.define(
      "staff", R"(from="staff" key="id" exclude="secret" where="name != ${SKIP:-O'Neil}")",
      R"xml(<attribute name="boss" hierarchical="true"/>
         <attribute name="name" default="${NONE}" injective="true"/>
         <attribute name="pay" type="Int64" default="-1"/>
         <attribute name="since" type="DateTime" default="2001-02-03 04:05:06"/>
         <attribute name="label" expression="upper(name) || secret"/>
         <attribute name="price" expression="id" type="Decimal(9, 2)" default="0.5"/>
         <attribute name="fee" expression="toDecimal32('3.3', 2)" type="String"/>
         <attribute name="day" expression="toDate32('2026-01-01') + id" default="1950-01-01"/>
         <attribute name="tags" expression="[id, id]" default="[7]"/>)xml");
  project.environment["NONE"] = " n/a <'& \\t";
  if (old) {
    CHECK_THAT(project.refused(), Contains("the default of 'name' has a backslash"));
    project.environment["NONE"] = " n/a <'& ";
  }
  project.run_status();
  const auto answers = [&](const std::string& attribute, const std::string& type = "String") {
    return project.answers(project.lookup(staff, attribute, "toUInt64(x)", type), "1, 2, 4");
  };
  CHECK(answers("name") == R"(Ann|Bob| n/a <\'& )" + std::string(old ? "" : R"(\\t)"));
  CHECK(answers("pay", "Int64") == "90|-1|-1");
  CHECK(answers("label") == "ANNx|BOBy|");
  CHECK(answers("fee") == "3.3|3.3|");
  CHECK(answers("price") == (old ? "1.00|2.00|0.50" : "1|2|0.5"));
  CHECK(answers("day") == "2026-01-02|2026-01-03|1950-01-01");
  CHECK(answers("tags") == "[1,1]|[2,2]|[7]");
  CHECK(
      project.answers("toUInt32(" + project.lookup(staff, "since", "toUInt64(x)", "DateTime") + ")",
                      "1, 2, 4") == "1577836800|981173106|981173106");
  CHECK_THROWS_WITH(answers("secret"), Contains("secret"));
  CHECK(project.answers(fmt::format("dictGetHierarchy('{}', toUInt64(x))", staff), "3, 1") ==
        "[3,2,1]|[1]");
  CHECK(project.answers(fmt::format("dictIsIn('{}', toUInt64(x), toUInt64(2))", staff), "3, 1") ==
        "1|0");
  CHECK(project.succeed({"sql", "SELECT dictGet('" + staff + "', 'pay', 2)"}) == "-1\n");
}

TEST_CASE("a dictionary's mistakes are named", "[dictionary]") {
  const Published project(false);
  struct Case {
    std::string attributes, children, message;
  };
  const std::vector<Case> cases = {
      {R"(exclude="nmae")", "", "no column 'nmae'; did you mean 'name'?"},
      {R"(exclude="id")", "", "'id' is in the key or the range"},
      {R"(where="nope = 1")", "", "nope"},
      {"", R"(<attribute name="n" expression="missing + 1"/>)", "missing"},
      {"", R"(<attribute name="name" type="Int8"/>)", "column 'name' holds 'Ann'"},
      {"", R"(<attribute name="n" expression="id" default="x"/>)", "'x' is not a value of Int32"},
      {"", R"(<attribute name="up" expression="-id" hierarchical="true"/>)", "holds '-1'"},
      {R"(rows="history")", R"(<attribute name="up" expression="id" hierarchical="true"/>)",
       "a hierarchy needs a key of one integer and no ranges"},
      {"", R"xml(<attribute name="v" expression="CAST(id, 'Dynamic')"/>)xml",
       "column 'v' has the type Dynamic"},
  };
  for (size_t i = 0; i < cases.size(); ++i) {
    project.define(std::to_string(i), R"(from="people" )" + cases[i].attributes, cases[i].children);
  }
  const std::string printed = project.refused();
  for (size_t i = 0; i < cases.size(); ++i) {
    const size_t line = printed.find(fmt::format("'{}_{}': ", project.name, i));
    REQUIRE(line != std::string::npos);
    CHECK_THAT(printed.substr(line, printed.find('\n', line) - line), Contains(cases[i].message));
  }
  CHECK(project.live("name") == project.name);
}

TEST_CASE("a dictionary straight from a table, a query or a file", "[dictionary]") {
  const TestDatabase db(System::Sqlite);
  db.execute({"CREATE TABLE country (id INTEGER, name TEXT)",
              "INSERT INTO country VALUES (1, 'Peru'), (2, NULL), (3, 'Chad')"});
  const Published project(GENERATE(true, false), db.xml("db"));
  const bool old = project.server.takes_xml();
  const std::string table = project.define(
      "table", R"(connection="db" table="country" key="id" where="name IS NOT 'Chad'")");
  const std::string query = project.define(
      "query", R"(connection="db" query="SELECT name, id FROM country WHERE id = 3" key="name")");
  const std::string file = project.define("file", R"(file="rows.csv" key="id")");
  project.run_status();
  const auto names = [&] {
    return project.answers(project.lookup(table, "name", "toUInt64(x)"), "1, 2, 3");
  };
  CHECK(names() == (old ? "Peru||" : "Peru|\\N|\\N"));
  CHECK(project.answers(project.lookup(query, "id", "tuple(x)", "Int64"), "'Chad'") == "3");
  CHECK(project.answers(fmt::format("dictHas('{}', toUInt64(x))", file), "2, 3") == "1|0");

  db.execute({"UPDATE country SET name = '' WHERE id = 2"});
  project.run_status();
  CHECK(names() == (old ? "Peru||" : "Peru||\\N"));
}

}  // namespace dimsmith::test
