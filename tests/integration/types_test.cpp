// Every type at its extremes, through the real binary and back out of a dictionary.

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "support/dimension_project.h"

namespace dimsmith::test {
namespace {

constexpr const char* kMegabyte = "repeat('0123456789', 104858)";

/// Two values of one type, as ClickHouse expressions.
struct Extremes {
  std::string low;
  std::string high;
};

Extremes of_type(const std::string& type, const std::string& low, const std::string& high) {
  return {fmt::format("CAST('{}' AS {})", low, type), fmt::format("CAST('{}' AS {})", high, type)};
}

bool is_mysql(System system) { return system == System::MariaDb || system == System::Mysql9; }

/// Few and short enough for one index.
std::vector<Extremes> key_extremes() {
  return {
      of_type("UInt64", "0", "18446744073709551615"),
      of_type("Int64", "-9223372036854775808", "9223372036854775807"),
      of_type("Decimal(38, 10)", "-9999999999999999999999999999.9999999999", "0.0000000001"),
      of_type("Bool", "false", "true"),
      {"toFloat32(0.1)", "toFloat32(3.4028234e38)"},
      {"-1.7976931348623157e308", "0.1 + 0.2"},
      of_type("DateTime64(6, 'UTC')", "1000-01-01 00:00:00.000001", "9999-12-31 23:59:59.999999"),
      {"toDate32(toDateTime64('1000-01-01', 0))", "toDate32(toDateTime64('9999-12-31', 0))"},
      {R"('\\N\t\\\n\r''" ?%')", "'\xF0\x9F\x98\x80 \xD0\xAF '"},
      {"toFixedString(unhex('00FF5C'), 3)", "toFixedString(unhex('270000'), 3)"},
      of_type("UUID", "00000000-0000-0000-0000-000000000000",
              "ffffffff-ffff-ffff-ffff-ffffffffffff"),
      of_type(R"(Enum8('a' = 1, 'it\'s' = 2))", "a", "it''s"),
  };
}

/// Nested values, and those that only some targets hold.
std::vector<Extremes> odd_key_extremes(System system) {
  std::vector<Extremes> all = {{"emptyArrayUInt64()", "[0, 18446744073709551615]"},
                               {"map(2, 'x')", "map(1, 'y')"}};
  if (!is_mysql(system))
    all.insert(all.end(), {{"nan", "-inf"}, {"toFloat32(inf)", "toFloat32(nan)"}});
  if (system != System::Postgres)
    all.insert(all.end(), {{R"('\0')", R"('a\0b')"}, {"''", kMegabyte}});
  return all;
}

std::vector<Extremes> all_extremes(System system) {
  std::vector<Extremes> all = {
      of_type("Int8", "-128", "127"),
      of_type("UInt8", "0", "255"),
      of_type("UInt16", "0", "65535"),
      of_type("Int32", "-2147483648", "2147483647"),
      of_type("UInt32", "0", "4294967295"),
      of_type("Int128", "-170141183460469231731687303715884105728", "1"),
      of_type("Decimal(65, 30)", "-0.000000000000000000000000000001", std::string(35, '9')),
      of_type("Date", "1970-01-01", "2149-06-06"),
      of_type("DateTime('Asia/Tokyo')", "1970-01-01 09:00:00", "2106-01-01 00:00:00"),
      of_type("DateTime64(9, 'UTC')", "1900-01-01 00:00:00.000001", "2262-01-01 00:00:00"),
      of_type("IPv6", "::", "2001:db8::1"),
      {"5e-324", "9007199254740993e0"},
      {"toFloat32(1e-45)", "toFloat32(7.038531e-26)"},
      {"''", kMegabyte},
      {"'NULL'", R"('\\.')"},
      {"'007'", "'1e3'"},
      {"CAST(NULL AS Nullable(String))", "toNullable('')"},
      {"toLowCardinality('a')", "toLowCardinality('A')"},
      {R"(['', NULL, '"\\/\0\n'])", "['\xF0\x9F\x98\x80', 'null', '1']"},
      {"[[0.1, 1e300], []]", "[[nan, inf, -inf]]"},
      {"[0.1 + 0.2, 5e-324, 1.7976931348623157e308]", "[1 / 3, 1e23, 2.2250738585072014e-308]"},
      {"[toFloat32(0.1), toFloat32(1e-45)]", "[toFloat32(3.4028234e38), toFloat32(1 / 3)]"},
      {"[toDecimal128('9999999999999999999999999999.9999999999', 10)]", "[toDecimal128(1, 10)]"},
      {"[toDateTime64('1000-01-01 00:00:00.000001', 6, 'UTC')]",
       "[toDateTime64('9999-12-31 23:59:59', 6, 'UTC')]"},
      {"map('b', [1], 'a', [2])", "map('', [3])"},
      {"(1, 'a')", "(2, '')"},
  };
  for (const auto& keys : {key_extremes(), odd_key_extremes(system)}) {
    all.insert(all.end(), keys.begin(), keys.end());
  }
  return all;
}

Strings column_names(size_t count) {
  Strings names;
  for (size_t i = 0; i < count; ++i) names.push_back(fmt::format("x{}", i));
  return names;
}

/// Two rows: `id` 1 with the low values and 2 with the high, or the other way round.
std::string two_rows(const std::vector<Extremes>& columns, bool swapped = false) {
  Strings low = {swapped ? "2 AS id" : "1 AS id"};
  Strings high = {swapped ? "1" : "2"};
  for (const Extremes& column : columns) {
    low.push_back(fmt::format("{} AS x{}", column.low, low.size() - 1));
    high.push_back(column.high);
  }
  return fmt::format("SELECT {} UNION ALL SELECT {}", join(low), join(high));
}

void check_unchanged(const DimensionProject& project, int day) {
  CHECK(project.load(day) == "0 0 0 0 2");
  fs::remove_all(project.path(".dimsmith"));
  CHECK(project.load(day) == "0 0 0 0 2");
}

void check_dictionary(const DimensionProject& project, const std::string& select,
                      const std::vector<Extremes>& columns) {
  project.write("dictionaries/d.xml", R"(<dictionary name="d" from="t"/>)");
  project.succeed({"run", "--at", january(9)});
  Strings differences;
  for (const std::string& name : column_names(columns.size())) {
    // Dictionaries hold maps and tuples as JSON.
    const std::string& value = columns[differences.size()].low;
    const bool as_json = value.starts_with("map(") || value.starts_with("(");
    differences.push_back(fmt::format("if(toString([{0}]) = {1}, '', '{2}: ' || left({1}, 80))",
                                      as_json ? fmt::format("toJSONString({})", name) : name,
                                      fmt::format("toString([dictGet('d', '{}', id)])", name),
                                      name));
  }
  CHECK(project.succeed({"sql", fmt::format("SELECT concat({}) FROM ({})", join(differences),
                                            select)}) == "\n\n");
}

void check_values(const DimensionProject& project) {
  const std::vector<Extremes> columns = all_extremes(project.db.system());
  project.set_select(two_rows(columns));
  REQUIRE(project.load(1) == "2 0 0 0 0");
  check_unchanged(project, 2);
  project.set_select(two_rows(columns, true));
  CHECK(project.load(3) == "0 2 0 0 0");
  check_unchanged(project, 4);
  check_dictionary(project, two_rows(columns, true), columns);
}

void check_updates(const DimensionProject& project) {
  const std::vector<Extremes> columns = all_extremes(project.db.system());
  const std::string rules =
      join(spell_each(column_names(columns.size()),
                      [](const auto& name) {
                        return fmt::format(R"(<column name="{}" on-change="overwrite"/>)", name);
                      }),
           "");
  project.set_select("SELECT arrayJoin([1, 2]) AS id");
  project.load(1);
  project.set_select(two_rows(columns), R"(key="id")", rules);
  project.load(2);
  project.set_select(two_rows(columns, true), R"(key="id")", rules);
  CHECK(project.load(3) == "0 0 2 0 0");
  check_unchanged(project, 4);
}

void check_keys(const DimensionProject& project, const std::vector<Extremes>& columns) {
  const std::string key = fmt::format(R"(key="{}")", join(column_names(columns.size()), ","));
  project.set_select(two_rows(columns), key);
  REQUIRE(project.load(1) == "2 0 0 0 0");
  project.set_select(two_rows(columns, true), key);
  CHECK(project.load(2) == "0 2 0 0 0");
  check_unchanged(project, 3);
}

void check_zeros(const DimensionProject& project) {
  project.set_select("SELECT -0.0 AS id, toFloat32(-0.0) AS x");
  project.load(1);
  project.set_select("SELECT 0.0 AS id, toFloat32(0) AS x");
  CHECK(project.load(2) == "0 0 0 0 1");
  project.set_select("SELECT 0.0 AS id, toFloat32(1) AS x");
  CHECK(project.load(3) == "0 1 0 0 0");
}

void check_refusals(const DimensionProject& project) {
  Strings values = {"toDateTime64('2020-01-01 00:00:00.000000001', 9)"};
  if (project.db.system() != System::ClickHouse)
    values.insert(values.end(), {"unhex('FF')", "[unhex('FF')]"});
  if (project.db.system() == System::Postgres) values.emplace_back(R"('a\0')");
  if (is_mysql(project.db.system())) {
    values.insert(values.end(), {"nan", "toDecimal256('1e-31', 31)"});
  }
  for (const std::string& value : values) {
    INFO(value);
    project.set_select(fmt::format("SELECT 1 AS id, {} AS odd", value));
    CHECK_THAT(project.refused_load(1), Catch::Contains("column 'odd' holds"));
  }
  if (project.db.system() == System::Postgres) {
    project.set_select(fmt::format("SELECT {} AS id", kMegabyte));
    CHECK_THAT(project.refused_load(1), Catch::Contains("too long for the index of table 'd'"));
  }
  CHECK_THROWS(project.db.lines("SELECT * FROM d"));
}

void check_types(System system) {
  const DimensionProject project(system);
  DYNAMIC_SECTION(project.db.system_name()) {
    SECTION("in new versions") { check_values(project); }
    SECTION("in added and overwritten columns") { check_updates(project); }
    SECTION("in keys") { check_keys(project, key_extremes()); }
    SECTION("in odd keys") { check_keys(project, odd_key_extremes(system)); }
    SECTION("both zeros are one") { check_zeros(project); }
    SECTION("what cannot be kept is refused by name") { check_refusals(project); }
  }
}

}  // namespace

TEST_CASE("every type is kept exactly", "[types]") {
  check_types(GENERATE(values(kTargetSystems)));
}

TEST_CASE("every type is kept exactly by MySQL", "[mysql9]") { check_types(System::Mysql9); }

TEST_CASE("a SQLite source gives its values exactly", "[types]") {
  const DimensionProject project(System::Sqlite);
  project.db.execute(
      {"CREATE TABLE s (id INTEGER PRIMARY KEY, t VARCHAR(2), r DOUBLE, d DECIMAL(10,2), b BLOB, "
       "f BOOLEAN, day DATE, at DATETIME, untyped)",
       "INSERT INTO s VALUES (9223372036854775807, 'longer' || char(0), 0.1 + 0.2, 0.1 + 0.2, "
       "x'ff00', 1, '1000-01-01', '2020-01-01T10:00:00.5+02:00', 7)"});
  project.set_table_source();
  project.load(1);
  CHECK(project.db.value("SELECT id, hex(t), r, d, hex(b), f, day, at, untyped FROM d") ==
        "9223372036854775807|6C6F6E67657200|0.30000000000000004|0.30|FF00|1|1000-01-01|"
        "2020-01-01 08:00:00.500000|7");
  CHECK(project.load(2) == "0 0 0 0 1");

  // SQLite lets any column hold anything.
  for (const auto& [column, value] :
       {std::pair("r", "'abc'"), {"d", "0.125"}, {"f", "2"}, {"day", "'2023-02-31'"}}) {
    project.db.execute({fmt::format("INSERT INTO s (id, {}) VALUES (1, {})", column, value)});
    CHECK_THAT(project.refused_load(3), Catch::Contains(fmt::format("column '{}' holds", column)));
    project.db.execute({"DELETE FROM s WHERE id = 1"});
  }
}

}  // namespace dimsmith::test
