#include <catch2/catch.hpp>

#include "support/published.h"

namespace dimsmith::test {

using Catch::Contains;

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
    // ClickHouse's timer sees a change only in whole seconds, even after a clock was set back.
    const auto ahead = fs::last_write_time(project.config()) + std::chrono::hours(1);
    fs::last_write_time(project.config(), ahead);
    project.set_dictionary(R"(lifetime="600")");
    project.run_status();
    CHECK(fs::last_write_time(project.config()) > ahead);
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
  std::vector<Case> cases = {
      {"toDecimal64('2.50', 2)", "String", "2.50", "2.5"},
      {"CAST(7, 'Decimal(10, 0)')", "Int64", "7", "7"},
      {"true", "UInt8", "1", "true"},
      {"toDecimal256('-1.000000000000000000000000000000000000001', 39)", "String",
       "-1.000000000000000000000000000000000000001", "-1.000000000000000000000000000000000000001"},
      {"toDate(0)", "Date", "0000-00-00", "1970-01-01"},
      {"toFloat32(0.1)", "Float32", "0.1", "0.1"},
      {"-inf", "Float64", "-inf", "-inf"},
      {"toInt128('-18446744073709551616')", "String", "-18446744073709551616",
       "-18446744073709551616"},
      {"toUInt256('18446744073709551616')", "String", "18446744073709551616",
       "18446744073709551616"},
      {"toFixedString('ab', 2)", "String", "ab", "ab"},
      {"toDate('2149-06-06')", "String", "2149-06-06", "2149-06-06"},
      {"toDateTime(1000000000, 'UTC')", "DateTime", "2001-09-09 10:46:40", "2001-09-09 01:46:40"},
      {"CAST(NULL, 'Nullable(String)')", "String", "", "\\N"},
      {"[[1, NULL], []]", "String", "[[1,null],[]]", "[[1,NULL],[]]"},
      {"[toLowCardinality('x')]", "String", R"(["x"])", "['x']"},
      {"(1, 'a')", "String", R"([1,"a"])", R"([1,"a"])"},
      {"toIPv6('2001:db8::1')", "String", "2001:db8::1", "2001:db8::1"},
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
  for (const std::string type : {"Int8", "Int16", "Int32", "Int64", "UInt8", "UInt16", "UInt32"}) {
    const std::string value = type.starts_with('U') ? "255" : "-128";
    cases.push_back({fmt::format("to{}({})", type, value), type, value, value});
  }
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
  CHECK_THAT(project.refused(), Contains("is published as Date, which on ClickHouse 18.16"));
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
    project.set_plain_select("id * 2 AS twice, 0 AS zero, id, name", "name,id");
    project.run_status();
    CHECK(project.run_status() == "unchanged");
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
  SECTION("the definition is broken") {
    project.set_dictionary(R"(key="id" layout="no_such_layout")");
    CHECK_THAT(project.refused(), Contains("no_such_layout"));
    project.set_dictionary(R"(key="id")");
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

}  // namespace dimsmith::test
