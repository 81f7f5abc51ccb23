#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "engine/sql.h"
#include "support/clickhouse_server.h"
#include "support/test_database.h"
#include "support/test_project.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;
using namespace std::string_literals;

/// Each type with its hard values, as SQL.
using Columns = std::vector<std::pair<std::string, Strings>>;

const Strings kTexts = {"''",  R"('\\N')",  "'NULL'", R"('a"b,''c\\d\t\r\n\0e😀 ')",
                        "' '", R"('"x,y"')"};

Columns scalars() {
  Strings or_null = kTexts;
  or_null.emplace_back("NULL");
  return {
      {"Int8", {"-128", "127"}},
      {"UInt16", {"0", "65535"}},
      {"Nullable(Int32)", {"NULL", "0", "-2147483648"}},
      {"Int64", {"'-9223372036854775808'", "9007199254740993"}},
      {"UInt64", {"18446744073709551615"}},
      {"Int128", {"'-170141183460469231731687303715884105728'", "0"}},
      {"UInt256",
       {"'115792089237316195423570985008687907853269984665640564039457584007913129639935'"}},
      {"Float32", {"0.1", "nan", "-inf", "3.4028235e38", "1e-45", "7.038531e-26"}},
      {"Nullable(Float64)",
       {"nan", "NULL", "inf", "-0.", "5e-324", "1.7976931348623157e308", "1.234"}},
      {"Decimal(9, 3)", {"'1.234'", "'-999999.999'"}},
      {"Decimal(76, 38)",
       {"'-99999999999999999999999999999999999999.99999999999999999999999999999999999999'", "0"}},
      {"String", kTexts},
      {"Nullable(String)", or_null},
      {"LowCardinality(Nullable(String))", or_null},
      {"FixedString(4)", {R"('\xff\0\xfe\n')", "''", R"('\\N')"}},
      {"Date", {"'1970-01-01'", "'2149-06-06'"}},
      {"Date32", {"'1900-01-01'", "'2299-12-31'"}},
      {"DateTime", {"0", "4294967295"}},
      {"DateTime64(3)", {"'1900-01-01 00:00:00.001'", "'2299-12-31 23:59:59.999'"}},
      {"Nullable(DateTime64(9))",
       {"'2262-04-11 23:47:16.854775807'", "NULL", "'1969-12-31 23:59:59.000000001'"}},
      {"Bool", {"true", "false"}},
      {"UUID", {"'ffffffff-0000-4000-8000-000000000001'"}},
      {R"(Enum8('' = -1, 'it''s' = 2, '2' = 3))", {"''", "'it''s'", "3"}},
      {"IPv4", {"'0.0.0.0'", "'255.0.0.1'"}},
      {"Nullable(IPv6)", {"'::'", "NULL", "'::ffff:1.2.3.4'", "'2001:db8::1'"}},
  };
}

Columns composites() {
  return {
      {"Array(UInt64)", {"[]", "[18446744073709551615, 0]"}},
      {"Array(Nullable(String))", {"[" + join(kTexts) + ", NULL]", "[]", "[NULL]"}},
      {"Array(Array(Nullable(Float64)))",
       {"[[nan, -inf, 5e-324, -0.], [], [NULL]]", "[[1e308, 0.1]]"}},
      {"Array(Decimal(38, 10))", {"['1234567890123456789.0123456789', '1.5']"}},
      {"Tuple(Int8, String)", {"(1, 'a,''b')"}},
      {"Tuple(day Date, at DateTime, id UUID, e Enum8('a' = 1))",
       {"('2024-01-31', 1700000000, 'ffffffff-0000-4000-8000-000000000001', 'a')"}},
      {"Map(String, Array(Int8))", {"map()", R"(map('a"\\', [1], '', []))"}},
      {"Map(UInt8, Bool)", {"map(2, true, 1, false)"}},
      {"Array(IPv4)", {"['1.2.3.4']"}},
      {"Array(LowCardinality(String))", {"['a']"}},
  };
}

/// Daylight saving gives these two instants one reading.
Columns local_times() {
  return {{"DateTime('Europe/Berlin')", {"1698539400", "1698543000"}},
          {"DateTime64(9, 'Europe/Berlin')", {"toDecimal128('1698543000.000000001', 9)"}},
          {"Array(DateTime('Europe/Berlin'))", {"[1698539400, 1698543000]"}},
          {"Tuple(String, DateTime64(3))", {"('2024-01-31T10:15:00Z', '2024-01-31 10:15:00.5')"}}};
}

class Importing : public TestProject {
 public:
  Importing() { write("dimsmith.xml", "<project>" + server.project_xml("ch") + "</project>"); }

  const ClickHouseServer& server = ClickHouseServer::recent();

  void make(const std::string& columns) const {
    server.query(fmt::format(
        "CREATE OR REPLACE TABLE imported ({}) ENGINE = MergeTree ORDER BY tuple()", columns));
  }

  Outcome import(const std::string& file, Strings flags = {}) const {
    flags.insert(flags.begin(), {"import", "--on", "ch", "imported", path(file)});
    return run(flags);
  }

  /// The table's rows after that import, or the error.
  std::string rows_from(const std::string& file, const std::string& content,
                        const Strings& flags = {}) const {
    server.query("TRUNCATE TABLE imported");
    write(file, content);
    const Outcome outcome = import(file, flags);
    const std::string rows = server.query("SELECT * FROM imported ORDER BY ALL FORMAT Values");
    return outcome.exit_code == 0 ? rows : rows + outcome.err;
  }

  void fill_original(const Columns& columns, const std::string& more = "") const {
    Strings definitions;
    size_t count = 0;
    for (const auto& [type, values] : columns) {
      definitions.push_back(fmt::format("c{} {}", definitions.size(), type));
      count = std::max(count, values.size());
    }
    make(join(definitions) + more);
    server.query("CREATE OR REPLACE TABLE import_original AS imported");
    Strings selects;
    for (size_t row = 0; row < count; ++row) {
      selects.push_back("SELECT " +
                        join(spell_each(columns,
                                        [&](const auto& column) {
                                          return fmt::format(
                                              "CAST({}, {})",
                                              column.second[row % column.second.size()],
                                              sql::text(column.first));
                                        })) +
                        (more.empty() ? "" : ", [1, 2], ['a', '']"));
    }
    server.query("INSERT INTO import_original " + join(selects, " UNION ALL "));
  }

  void check_round_trip(const std::string& file, const Strings& flags = {},
                        Strings import_flags = {}) const {
    CAPTURE(file, flags);
    server.query("TRUNCATE TABLE imported");
    Strings command = {"export", "--on", "ch", "SELECT * FROM import_original", path(file)};
    command.insert(command.end(), flags.begin(), flags.end());
    succeed(command);
    import_flags.insert(import_flags.end(), flags.begin(), flags.end());
    const Outcome outcome = import(file, import_flags);
    INFO(outcome.err);
    CHECK(outcome.exit_code == 0);
    if (outcome.exit_code == 0) CHECK(contents("imported") == contents("import_original"));
  }

 private:
  std::string contents(const std::string& table) const {
    return server.query(
        fmt::format("SELECT * FROM {} ORDER BY formatRow('TSV', *) FORMAT TSKV "
                    "SETTINGS date_time_output_format = 'iso'",
                    table));
  }
};

const Strings kFiles = {"a.csv", "a.tsv.gz", "a.jsonl.zst", "a.parquet", "a.native"};

}  // namespace

TEST_CASE("every type comes back from an export exactly", "[import]") {
  const Importing project;
  project.fill_original(scalars());
  for (const std::string& file : kFiles) project.check_round_trip(file);
  project.check_round_trip("a.json");
  project.check_round_trip("a.csv", {"--no-header", "--delimiter", "pipe", "--null", "NULL"});
  project.check_round_trip("a.csv", {"--null", ""});
  project.check_round_trip("a.csv", {"--delimiter", "§"});
  project.fill_original(composites(), ", n Nested(a UInt8, b String)");
  for (const std::string& file : kFiles) project.check_round_trip(file);
  project.fill_original(local_times());
  for (const std::string& file : kFiles) project.check_round_trip(file);
}

TEST_CASE("rows that look empty or like a header come back from an export", "[import]") {
  const Importing project;
  project.fill_original({{"Nullable(String)", {"''", "NULL", "'c0'", "NULL"}},
                         {"Nullable(String)", {"''", "NULL", "'c1'", "''"}}});
  for (const char* file : {"a.csv", "a.tsv"}) project.check_round_trip(file);
  project.check_round_trip("a.csv", {"--null", ""});
  project.fill_original({{"String", {"''", "'a;b'", "''"}}});
  for (const char* file : {"a.csv", "a.tsv"}) project.check_round_trip(file, {"--no-header"});
  project.fill_original({{"Nullable(Int8)", {"NULL", "1", "NULL"}}});
  for (const char* file : {"a.csv", "a.tsv"}) project.check_round_trip(file, {"--null", ""});
}

TEST_CASE("a String's bytes that are not UTF-8 need a word", "[import]") {
  const Importing project;
  project.fill_original({{"String", {R"('caf\xe9')"}}, {"Array(String)", {R"(['\xff'])"}}});
  for (const char* file : {"a.parquet", "a.native"}) project.check_round_trip(file);
  for (const char* file : {"a.csv", "a.tsv"}) {
    project.check_round_trip(file, {}, {"--encoding", "binary"});
    CHECK_THAT(project.import(file).err,
               Contains("line 2: column 'c0' holds the byte 0xE9") && Contains("--encoding"));
  }
}

TEST_CASE("import reads a file as its flags say", "[import]") {
  const Importing project;
  project.make(
      "id UInt8, name String DEFAULT 'none', price Nullable(Decimal(9, 2)), "
      "at Nullable(DateTime('Asia/Tokyo')), twice UInt16 MATERIALIZED id * 2");
  CHECK(project.rows_from("a.csv", "\ufeffList\r\n\r\n Price ;ID\r\n1,5;1\r\n;\r\n") ==
        "(1,'none',1.5,NULL)");
  CHECK(project.rows_from("a.txt", "x\n1~caf\xe9~1.234~01/02/2024 00:00\n2~b~NA~NA\nbroken",
                          {"--delimiter", "~", "--no-header", "--skip-rows", "1", "--encoding",
                           "windows-1252", "--decimal", ",", "--date-format", "DD/MM/YYYY",
                           "--timezone", "UTC", "--null", "NA", "--max-rows", "2"}) ==
        "(1,'café',1234,'2024-02-01 09:00:00'),(2,'b',NULL,NULL)");
  CHECK(project.rows_from("a.jsonl", R"({"id":1,"at":"2024-01-01 12:00:00"})") ==
        "(1,'none',NULL,'2024-01-01 12:00:00')");
  CHECK_THAT(project.import("a.jsonl", {"--json"}).out, Contains(R"("rows":1,)"));
  CHECK(project.server.query("SELECT count() FROM imported") == "2");
  CHECK(project.rows_from("a.csv", "").empty());
  CHECK(project.rows_from("a.csv", "id§name\n1§\"a§\"\"§b\"\n2§5\" ¢", {"--delimiter", "§"}) ==
        "(1,'a§\"§b',NULL,NULL),(2,'5\" ¢',NULL,NULL)");

  CHECK_THAT(project.rows_from("a.csv", "id,nmae\n1,a\n"),
             Contains("no column 'nmae' to fill; did you mean 'name'?"));
  CHECK_THAT(project.rows_from("a.csv", "1,a\n", {"--no-header"}),
             Contains("line 1: the row that starts with '1' has too few"));
  CHECK_THAT(project.rows_from("a.csv", "id,name\n1,\\N\n"),
             Contains("line 2: column 'name' has no value"));
  CHECK_THAT(project.rows_from("a.tsv", "id\tname\n1\t\"a,b\"\n"),
             Contains("--format tsv if the quotes belong"));
  CHECK(project.rows_from("a.tsv", "id\tname\n1\t\"a,b\"\n", {"--format", "tsv"}) ==
        "(1,'\"a,b\"',NULL,NULL)");
  CHECK(project.import("a.csv", {"--sheet", "a"}).exit_code == 2);
  CHECK_THAT(
      project.fail_with(1, {"import", "--on", "ch", "import_nowhere", project.path("a.csv")}),
      Contains("has no table 'import_nowhere'"));
}

TEST_CASE("import adds all rows or none", "[import]") {
  const Importing project;
  project.make("id UInt8, day Date");
  project.server.query("INSERT INTO imported VALUES (1, '2020-01-01')");
  std::string rows = "id,day\n";
  for (int i = 0; i < 200'000; ++i) rows += "2,2024-03-04\n";
  project.write("a.csv", rows + "300,2024-01-01\n");
  const Outcome failed = project.import("a.csv");
  CHECK(failed.exit_code == 1);
  CHECK_THAT(failed.err,
             Contains("a.csv: line 200002: column 'id' holds '300', which is not a valid UInt8"));
  CHECK(project.server.query("SELECT count() FROM imported") == "1");

  // The last row tells how to read the one before, once many have been sent.
  project.write("a.csv", rows + "3,01/02/2024\n4,01/31/2024\n");
  CHECK_THAT(project.import("a.csv").out, Contains("imported: 200002 rows imported"));
  CHECK(project.server.query("SELECT count(), maxIf(day, id = 3) FROM imported") ==
        "200003\t2024-01-02");
}

TEST_CASE("import fills the tables of SQL databases", "[import]") {
  const TestDatabase database(GENERATE(values(kSqlSystems)));
  CAPTURE(database.system_name());
  const bool is_postgres = database.system() == System::Postgres;
  database.execute(
      {fmt::format("CREATE TABLE t (id INTEGER PRIMARY KEY, name VARCHAR(20), day DATE, raw {})",
                   is_postgres ? "BYTEA" : "BLOB")});
  const TestProject project;
  project.write("dimsmith.xml", "<project>" + database.xml("db") + "</project>");
  const Strings command = {"import", "--on", "db", "t", project.path("a.csv")};
  project.write("a.csv", "id,name,day,raw\n1,01234,31.01.2024,\xff\0\n2,,,\n"s);
  project.succeed(command);
  CHECK(database.lines("SELECT * FROM t ORDER BY id") ==
        Strings{"1|01234|2024-01-31|\xff\0"s, "2|NULL|NULL|NULL"});
  project.write("a.csv", "id\n3\n1\n");
  project.fail_with(1, command);
  CHECK(database.value("SELECT COUNT(*) FROM t") == "2");
}

}  // namespace dimsmith::test
