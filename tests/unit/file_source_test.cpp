#include "connectors/file/file_source.h"

#include <catch2/catch.hpp>

#include "base/error.h"
#include "engine/sql.h"
#include "support/file_sample.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;
using namespace std::string_literals;

const std::string kExtremes = R"(SELECT
    toInt8(-128) AS i8, toInt64(9007199254740993) AS odd, toInt64(-9223372036854775808) AS i64,
    18446744073709551615 AS u64, toUInt128('340282366920938463463374607431768211455') AS u128,
    toDecimal128('-9999999999999999999999999999.9999999999', 10) AS wide, nan AS not_a_number,
    -inf AS infinite, 5e-324 AS tiny, 1.7976931348623157e308 AS huge, toFloat32(0.1) AS f32,
    true AS yes, toDate('2149-06-06') AS day, toDate32(toDateTime64('1000-01-01', 0)) AS first,
    toDate32(toDateTime64('9999-12-31', 0)) AS last, toDateTime('2106-02-07 06:28:15') AS second,
    toDateTime64('9999-12-31 23:59:59.999999', 6) AS micro,
    toDateTime64('2020-01-01 00:00:00.123456789', 9) AS nano,
    toUUID('ffffffff-0000-4000-8000-000000000001') AS uuid,
    CAST('it''s', 'Enum8(''a'' = 1, ''it''''s'' = 2)') AS label, toIPv4('10.0.0.1') AS ip,
    'a\0\t\\n\\U\r\n"😀'' ' AS `a.b "ж`, repeat('x', 1000000) AS long, '' AS blank,
    CAST(NULL, 'Nullable(String)') AS nothing, toNullable('') AS something)";

const std::string kNested = R"(SELECT
    [18446744073709551615, 0] AS list, map(1, ['é', '"']) AS pairs, (1, 'a b') AS tuple,
    [toDecimal128('1234567890123456789.0123456789', 10)] AS decimals, [1.5, NULL] AS holes)";

}  // namespace

TEST_CASE("declared types come back from a file exactly", "[files]") {
  const auto [name, format, select] = GENERATE(table<std::string, std::string, std::string>({
      {"a.csv", "CSVWithNames", kExtremes},
      {"a.tsv", "TSVWithNames", kExtremes},
      {"a.jsonl", "JSONEachRow", kExtremes},
      {"a.jsonl", "JSONEachRow", kNested},
      {"a.jsonl", "JSONStringsEachRow",
       "SELECT 18446744073709551615 AS n, toDecimal64('1.5', 4) AS d"},
      {"a.parquet", "Parquet", kExtremes},
      {"a.parquet", "Parquet", kNested},
      {"a.tsv", "TSVWithNames", kNested},
  }));
  CAPTURE(format);
  Sample sample(name, "");
  const Schema schema = sample.engine->describe(select);
  for (const auto& [column, type] : schema) {
    if (format != "Parquet" || (column != "u128" && column != "ip")) {
      sample.source.declared.push_back({column, type.sql(), ""});
    }
  }
  const std::string columns = "SELECT " + sql::names(names_of(sample.source.declared)) + " FROM ";
  const Table table = sample.holding(select, format).read();
  const auto shown = [&](const std::string& from) {
    return replace_all(sample.engine->run(columns + from, "TSVWithNames"),
                       std::string(1'000'000, 'x'), "...");
  };
  CHECK(table.rows == 1);
  CHECK(shown(table.from) == shown(sql::subquery(select)));
}

TEST_CASE("a value that its declared type cannot hold is refused", "[files]") {
  const auto [type, good, bad] = GENERATE(table<std::string, std::string, std::string>({
      {"UInt8", "255", "300"},
      {"UInt64", "1.0", "-1"},
      {"Int32", "+7", "1.5"},
      {"Decimal(10, 2)", "1e-2", "1.239"},
      {"Float32", "inf", "1e39"},
      {"Bool", "TRUE", "2"},
      {"Date32", "2024-02-29", "2023-02-31"},
      {"Date32", "2024-02-29 00:00:00", "2024-02-29 10:00:00"},
      {"Date32", "20240229", "45000"},
      {"Date", "1970-01-01", "1969-12-31"},
      {"DateTime", "2024-01-01T00:00:00Z", "2199-12-31 23:59:59"},
      {"DateTime64(6)", "2024-01-01 00:00:00.000001", "2024-01-01 00:00:00.0000001"},
      {"UUID", "00000000-0000-0000-0000-000000000001", "zzzzzzzz-0000-0000-0000-000000000001"},
      {"Enum8('a' = 1)", "a", "1"},
      {"FixedString(2)", "ab", "abc"},
      {"Array(UInt8)", "[1]", "[300]"},
      {"Array(Float64)", "[1.0]", "[null]"},
      {"Array(Float64)", "[nan]", "[nan"},
      {"Map(UInt8, UInt8)", "{1:2}", "{1:300}"},
  }));
  CAPTURE(type);
  const std::string reason = fmt::format("column 'v' holds '{}', which is not a valid", bad);
  CHECK_THROWS_WITH(
      Sample("a.csv", fmt::format("k,v\n\"a\nb\",{}\n\nc,{}\n", good, bad), "v " + type).read(),
      Contains("a.csv: line 5: " + reason));
  CHECK_THROWS_WITH(
      Sample("a.json", fmt::format(R"([{{"v":"{}"}},{{"v":"{}"}}])", good, bad), "v " + type)
          .read(),
      Contains("a.json: row 2: " + reason));
}

TEST_CASE("a broken file is refused with its place", "[files]") {
  const auto [name, content, declared, message] =
      GENERATE(table<std::string, std::string, std::string, std::string>({
          {"a.csv", "a,b\n1,x\n2\n", "", "line 3: the row that starts with '2' has too few"},
          {"a.csv", "a,b\n1,x\n2,y,z\n", "", "line 3: field 3, 'z', has no column"},
          {"a.csv", "a,b\n1,x\n2,y,,z\n", "", "line 3: field 3, '', has no column"},
          {"a.csv", "a,b\n1,x,y\n2,y,z\n", "", "line 2: field 3, 'y', has no column"},
          {"a.tsv", "a\tb\n1\tx\n2\n", "", "line 3: the row that starts with '2' has too few"},
          {"a.csv", "a,b\n1,\"x\n2,y\n", "", "line 2: the quote before 'x' is never closed"},
          {"a.csv", "a,b\n1,\"x", "", "line 2: the quote before 'x' is never closed"},
          {"a.csv", "a,\"b\n1,x\n", "", "line 1: a quote in the header is never closed"},
          {"a.csv", "a,b\n1,\"x\n2,\"y\"\n", "", "row 1 below the header: text follows a closing"},
          {"a.csv", "a,b\n1,\n", "b Int32", "line 2: column 'b' has no value"},
          {"a.csv", "a,b\n1,caf\xe9\n", "", "line 2: column 'b' holds the byte 0xE9 after 'caf'"},
          {"a.csv",
           "\xff\xfe"
           "a\0"s,
           "", "it is not UTF-8 text; state its encoding"},
          {"a.csv", "a,b\n1,2\nTotal,2\n", "", "line 3: column 'a' holds 'Total' below its"},
          {"a.csv", "a,b\nx,y\n\nc,d,e\nf,g,h\n", "", "line 4: field 3, 'e', has no column"},
          {"a.csv", "a,b\n1,x\nc,d,e,f\n2,y,y,y\n", "", "line 3: field 3, 'e', has no column"},
          {"a.tsv", "a\tb\n1\tx\\", "", "line 2: it ends inside an escape"},
          {"a.csv", "a, a\n1,2\n", "", "two columns are named 'a'"},
          {"a.csv", "id,nmae\n", "name String", "it has no column 'name'; did you mean 'nmae'?"},
          {"a.csv", "1,x\n2,y\n", "", "line 1: the header starts with '1'"},
          {"a.csv", "d\n01/02/2024\n", "", "line 2: column 'd' holds '01/02/2024', and no value"},
          {"a.csv", "d\n13/02/2024\n02/13/2024\n", "d Date", "line 3: column 'd' holds '02/13"},
          {"a.csv", "k;n\na;1.234\n", "", "line 2: column 'n' holds '1.234', and no value"},
          {"a.tsv", "a\tb\n1.200\t0,5\n", "", "line 2: column 'a' holds '1.200', and no value"},
          {"a.csv", "n\n\"1,234\"\n", "n Float64", "line 2: column 'n' holds '1,234', and no"},
          {"a.json", R"([{"a":1},{"a":2})", "", "it is cut short"},
          {"a.jsonl", "{\"a\":1}\n{\"a\":", "", "row 2: it is cut short"},
          {"a.jsonl", "{\"a\":1}\n{\"a\":x}", "", R"(row 2: '{"a":x}' is not valid JSON)"},
          {"a.jsonl", R"({"a":1,"a":2})", "", "row 1: it has the key 'a' twice"},
          {"a.json", R"([{"a":1},{}])", "a Int8", "row 2: column 'a' has no value"},
          {"a.json", R"([{"a":""}])", "a Nullable(Int8)", "row 1: column 'a' holds ''"},
          {"a.json", R"([{"mobil":1}])", "mobile Nullable(Int8)", "it has no column 'mobile'; did"},
          {"a.parquet", "PAR1 and no more", "", "it is cut short, or is not Parquet"},
      }));
  CHECK_THROWS_WITH(Sample(name, content, declared).read(), Contains(name + ": " + message));
}

TEST_CASE("a missing file is named", "[files]") {
  CHECK_THROWS_WITH(read_file_source(*new_engine(), {.file = "/none/a.csv"}),
                    "/none/a.csv: cannot read it: No such file or directory");
}

TEST_CASE("guessed types are wide and change no value", "[files]") {
  const auto [values, type, rows] = GENERATE(table<std::string, std::string, std::string>({
      {"1|-9223372036854775808", "Int64", "(1),(-9223372036854775808)"},
      {"1|", "Nullable(Int64)", "(1),(NULL)"},
      {"1|01234", "String", "('1'),('01234')"},
      {"+1555", "String", "('+1555')"},
      {"555 123 456", "String", "('555 123 456')"},
      {"12E3", "String", "('12E3')"},
      {"10.100.200.100", "String", "('10.100.200.100')"},
      {"89014103211118510720", "String", "('89014103211118510720')"},
      {"\"1,2\"", "String", "('1,2')"},
      {"1|1.234", "Decimal(38, 10)", "(1),(1.234)"},
      {"(1.5)|2.5-", "Decimal(38, 10)", "(-1.5),(-2.5)"},
      {"(30)", "String", "('(30)')"},
      {"2.0|3", "Int64", "(2),(3)"},
      {"2.00", "Decimal(38, 10)", "(2)"},
      {"\"1,234\"|\"1,234.5\"", "Decimal(38, 10)", "(1234),(1234.5)"},
      {"0.30000000000000004|1e-20", "Float64", "(0.30000000000000004),(1e-20)"},
      {"0.12345678901234567891", "String", "('0.12345678901234567891')"},
      {"true|FALSE", "Bool", "(true),(false)"},
      {"1000-01-01", "Date32", "('1000-01-01')"},
      {"2023-02-31", "String", "('2023-02-31')"},
      {"2024-01-01|2024-01-01T01:00+02:00", "DateTime64(6, 'UTC')",
       "('2024-01-01 00:00:00.000000'),('2023-12-31 23:00:00.000000')"},
      {"bob |\"\"|\\N", "Nullable(String)", "('bob '),(NULL),(NULL)"},
      {"5\" disk|'a'", "String", R"(('5" disk'),('\'a\''))"},
  }));
  const Sample sample("a.csv", "k,v\nk," + replace_all(values, "|", "\nk,"));
  CHECK(sample.types() == "k String, v " + type);
  CHECK(sample.rows("v") == rows);
  CHECK(sample.read().schema[1].type.guessed);
}

TEST_CASE("the last row of a large file counts as much as the first", "[files]") {
  const auto large = [](const std::string& name, const std::string& start, const std::string& row,
                        const std::string& last) {
    std::string content = start;
    for (int i = 0; i < 40'000; ++i) content += row;
    return Sample(name, content + last);
  };
  CHECK(large("a.csv", "a,b,c\n", "1,2,\n", "01,,3").types() ==
        "a String, b Nullable(Int64), c Nullable(Int64)");
  CHECK(large("a.csv", "a;b\n", "01/02/2024;1.000\n", "01/13/2024;0,5").rows("min(a), max(b)") ==
        "('2024-01-02',1000)");
  CHECK(large("a.jsonl", "", "{\"z\":1}\n", R"({"late":2})").types() ==
        "z Nullable(Int64), late Nullable(Int64)");
  CHECK_THROWS_WITH(large("a.csv", "a,b\n", "1,2\n", "3").read(), Contains("line 40002: "));
}

TEST_CASE("an empty field is NULL unless its column is declared as text", "[files]") {
  const std::string declared = "a String; b Nullable(String); c Nullable(Int8)";
  CHECK(Sample("a.csv", "k,a,b,c\n1,,,\n2,\"\",\"\",\"\"\n3,\\N,\\N,NULL", declared).rows() ==
        R"((1,'',NULL,NULL),(2,'','',NULL),(3,'\\N',NULL,NULL))");
  CHECK(Sample("a.tsv", "k\ta\tb\tc\n1\t\t\t\n2\t\t\\N\t\\N", declared).rows() ==
        "(1,'','',NULL),(2,'',NULL,NULL)");
  CHECK(Sample("a.csv", "k,b\n1,\\N\n2,\"\\N\"\n3,\"\"", "b Nullable(String)").rows() ==
        R"((1,NULL),(2,'\\N'),(3,''))");
  Sample stated("a.csv", "1,NA,NA\n2,\"NA\",3\n3,\\N,\n",
                "k Int8; b Nullable(String); c Nullable(Int8)");
  stated.source.text = {.has_header = false, .null_text = "NA"};
  CHECK(stated.rows() == R"((1,NULL,NULL),(2,'NA',3),(3,'\\N',NULL))");
}

TEST_CASE("JSON keeps what it tells apart", "[files]") {
  const Sample sample("a.json",
                      R"([{"s":"", "n":0, "code":"12", "d":1234567890123456789.0123456789},
                          {"s":null, "code":"13", "d":1e-10, "list":["\u00e9", 1.0]}])",
                      "d Decimal(38, 10); GONE Nullable(Date)");
  CHECK(sample.types() ==
        "s Nullable(String), n Nullable(Int64), code String, d Decimal(38, 10), "
        "list Nullable(String), GONE Nullable(Date)");
  CHECK(sample.rows() == R"(('',0,'12',1234567890123456789.0123456789,NULL,NULL),)"
                         R"((NULL,NULL,'13',0.0000000001,'["é",1.0]',NULL))");
  CHECK(Sample("a.json", R"({"a":["\u00e9 \/"], "b":[1.0, 2.50], "c":{"y":"b","x":1}})",
               "a Array(String); b Array(Float64); c Tuple(x Int8, y String)")
            .rows() == "(['é /'],[1,2.5],(1,'b'))");
}

TEST_CASE("an empty file has no rows", "[files]") {
  const auto [name, content] = GENERATE(table<std::string, std::string>({
      {"a.csv", ""},
      {"a.csv", "\ufeff \r\n\n"},
      {"a.csv", "ID"},
      {"a.tsv", "id\n\n"},
      {"a.json", " [ ]\n"},
      {"a.jsonl", "\ufeff\n"},
      {"a.parquet", ""},
  }));
  CAPTURE(name, content);
  const Sample sample(name, content, "id UInt16");
  CHECK(sample.types() == "id UInt16");
  CHECK(sample.rows("count()") == "(0)");
  CHECK(Sample(name, content).read().rows == 0);
}

TEST_CASE("a file as people save it reads as the clean one", "[files]") {
  const auto [name, content] = GENERATE(table<std::string, std::string>({
      {"a.CSV", "\ufeffid,name,price,day\r\n1,\"a,b\",1234.5,2024-01-31\r\n"},
      {"a.csv", "id,name,price,day\r1,\"a,b\",1234.5,2024-01-31\r"},
      {"a.csv", "id;name;price;day\n1;a,b;1.234,50;31.01.2024\n"},
      {"a.csv", "sep=|\nid|name|price|day\n1|a,b|1 234.5|1/31/2024\n"},
      {"a.csv", "id\tname\tprice\tday\n1\ta,b\t1,234.50\t31-Jan-2024\n"},
      {"a.csv", "Prices\n ID , name ,price,day\n\n1,\"a,b\",1234.5,2024/1/31\n,,,\n \n"},
      {"a.csv",
       "Prices,,,,\nAs of,today,,,\n,,,,\nid,name,price,day,\n1,\"a,b\",1234.5,2024-01-31,"},
      {"a.csv", "id, name, price, day\n1, \"a,b\", 1234.5, \"January 31, 2024\"\n"},
      {"a.csv", "id,name,price,day\n1,\"a,b\",1234.5,2024-01-31,\nid,name,price,day,\n"},
      {"a.tsv", "id;name;price;day\n1;a,b;1234,5;2024-01-31\n"},
      {"a.tsv", "id\tname\tprice\tday\r\n1\t\"a,b\"\t1234.5\t2024-01-31\r\n"},
      {"a.tsv", "Prices\r\n\r\nid\tname\tprice\tday\r\n1\ta,b\t1234.5\t2024-01-31\r\n"},
      {"a.json", "\ufeff{\"id\":1,\r\n\"name\":\"a,b\",\"price\":1.2345e3,\"day\":\"2024-01-31\"}"},
  }));
  CAPTURE(content);
  const Sample sample(name, content, GENERATE("", "id Int64"));
  CHECK(to_lower(sample.types()) == "id int64, name string, price decimal(38, 10), day date32");
  CHECK(sample.rows() == "(1,'a,b',1234.5,'2024-01-31')");
}

TEST_CASE("no row is lost to a header or title of odd shape", "[files]") {
  CHECK(Sample("a.csv", "\"unit\nprice\",b\n1,2\n3,4\n").rows() == "(1,2),(3,4)");
  CHECK(Sample("a.csv", "\"Big\" sale\n\na,b\n1,2\n3,4\n").rows() == "(1,2),(3,4)");
  CHECK(Sample("a.csv", "tags\na|b\nc|d\n").rows() == "('a|b'),('c|d')");
  CHECK(Sample("a.csv", ",b\n0,x\n").types() == "column1 Int64, b String");
}

TEST_CASE("a spreadsheet's TSV keeps its backslashes", "[files]") {
  CHECK(Sample("a.tsv", "a\tb\nC:\\Users\\new\t\"x\ny\"\n").rows() ==
        R"(('C:\\Users\\new','x\ny'))");
  CHECK(Sample("a.tsv", "a\tb\nx\\ty\t\"z\"\n").rows() == R"(('x\ty','"z"'))");
}

TEST_CASE("options state what a file cannot show", "[files]") {
  Sample sample("a.csv", "a:b\nname~n~day\ncaf\xe9~1.234~01/02/2024\n");
  sample.source.text = {"windows-1252", '~', 1, ',', DateOrder::DayFirst};
  CHECK(sample.rows() == "('café',1234,'2024-02-01')");
  Sample wide("a.tsv", "\xff\xfez\0\n\0\x16\x04"s);
  wide.source.text.encoding = "UTF-16";
  CHECK(wide.rows("z") == "('Ж')");
}

TEST_CASE("date-times without an offset are in the source's zone", "[files]") {
  Sample sample("a.csv",
                "t\n2023-10-29 02:30:00\n2023-07-01T12:00:00Z\n7/31/2023 1:05 PM\n9999-12-31\n",
                "t DateTime64(0)");
  sample.source.zone = *Zone::find("Europe/Berlin");
  CHECK(sample.rows() ==
        "('2023-10-29 00:30:00'),('2023-07-01 12:00:00'),('2023-07-31 11:05:00'),"
        "('9999-12-31 00:00:00')");
}

TEST_CASE("Parquet text that is declared a date-time is in the source's zone", "[files]") {
  Sample sample("a.parquet", "", "t DateTime");
  sample.source.zone = *Zone::find("-03:30");
  sample.holding("SELECT arrayJoin(['2023-07-01T12:00:00Z', '2023-07-01 12:00:00']) AS t",
                 "Parquet");
  CHECK(sample.rows() == "('2023-07-01 12:00:00'),('2023-07-01 15:30:00')");
}

TEST_CASE("Parquet keeps its own types", "[files]") {
  const std::string select =
      "SELECT toInt16(number * 300) AS c1, toNullable('01') AS c0 FROM numbers(2)";
  Sample sample("a.parquet", "");
  CHECK(sample.holding(select, "Parquet").types() == "c1 Int16, c0 Nullable(String)");
  CHECK(sample.rows() == "(0,'01'),(300,'01')");
  CHECK_FALSE(sample.read().schema[0].type.guessed);
  CHECK_THROWS_WITH(Sample("a.parquet", "", "C1 UInt8").holding(select, "Parquet").read(),
                    Contains("row 2: column 'C1' holds '300', which is not a valid UInt8"));
}

TEST_CASE("Avro keeps its own types", "[files]") {
  // Written by Apache's Python library.
  const std::string avro = read_file(repository_path("tests/data/every_type.avro"));
  const Sample sample("a.avro", avro);
  CHECK(sample.types() ==
        "id Int64, s Nullable(String), b String, ok Bool, f Float32, day Date32, "
        "nday Nullable(Date32), ms DateTime64(3), us DateTime64(6), lus Int64, t Int32, "
        "dec Decimal(10, 2), u UUID, e Enum8('a' = 0, 'b' = 1), a Array(Int32), "
        "m Map(String, String), r Tuple(x Int32), na Array(Int32), nr Tuple(x Int32), "
        "v Variant(Int32, String), nul Nullable(String)");
  CHECK(sample.rows("DISTINCT *") ==
        "(1,NULL,'\xff',true,0.5,'9999-12-31','1000-01-01','2023-11-14 22:13:20.123',"
        "'2023-11-14 22:13:20.123456',1700000000123456,5,-1.25,"
        "'ffffffff-0000-4000-8000-000000000001','b',[1],{'a':'b'},(1),[],(0),'x',NULL)");
  CHECK_THROWS_WITH(Sample("a.avro", avro, "ms DateTime").read(),
                    Contains("a.avro: row 1: column 'ms' holds '2023-11-14 22:13:20.123'"));
  CHECK_THROWS_WITH(Sample("a.avro", avro.substr(0, avro.size() - 20)).read(),
                    Contains("a.avro: "));
  CHECK_THROWS_WITH(Sample("a.avro", "id\n1\n").read(), Contains("is not Avro"));
}

TEST_CASE("a packed file is read whole or not at all", "[files]") {
  const auto [extension, packer] =
      GENERATE(table<std::string, std::string>({{".gz", "gzip"}, {".zst", "zstd"}}));
  const auto packed = [tool = packer](const std::string& content) {
    const Sample plain("plain", content);
    return Process({tool, "-c", plain.source.file}).wait().out;
  };
  std::string rows;
  for (int i = 0; i < 100'000; ++i) rows += fmt::format("{}\n", i * 7919LL % 1'000'003);
  const std::string both = packed("n\n") + packed(rows);
  CHECK(Sample("a.csv" + extension, both).read().rows == 100'000);
  CHECK_THROWS_WITH(Sample("a.csv" + extension, both.substr(0, both.size() - 2)).read(),
                    Contains("data is cut short"));
  std::string damaged = both;
  damaged[damaged.size() - 2] ^= 1;
  CHECK_THROWS_WITH(Sample("a.csv" + extension, damaged).read(), Contains(packer + " data"));
  CHECK(
      Sample("a.avro" + extension, packed(read_file(repository_path("tests/data/every_type.avro"))))
          .read()
          .rows == 3);
}

TEST_CASE("a pattern reads its files as one", "[files]") {
  Sample sample("in[1]/b.csv", "NAME,id\nb,2.5\n");
  sample.write("in[1]/a.csv", "id,name\n1,a\n");
  sample.write("in[1]/B.csv", "");
  sample.write("in[1]/.hidden.csv", "x\n");
  sample.write("in[1]/folder.csv/x", "");
  sample.source.file = sample.path("in[1]/*.csv");
  CHECK(sample.types() == "id Decimal(38, 10), name String");
  CHECK(sample.rows() == "(1,'a'),(2.5,'b')");
  for (const auto& [content, message] : std::map<std::string, std::string>{
           {"id,name\n3\n", "c.csv: line 2: the row that starts with '3'"},
           {"id\n3\n", "c.csv: it has no column 'name', which"},
           {"id,name,more\n3,c,1\n", "c.csv: it has a column 'more', which"},
           {"id;name\n3;c\n", "c.csv: its delimiter is not that of"}}) {
    sample.write("in[1]/c.csv", content);
    CHECK_THROWS_WITH(sample.read(), Contains(message));
  }
  sample.write("in[1]/c.csv", "id,name\n\n3,long\n");
  sample.source.declared = {{"name", "FixedString(1)"}};
  CHECK_THROWS_WITH(sample.read(), Contains("c.csv: line 3: column 'name' holds 'long'"));
  sample.source.declared = {};
  sample.source.file = sample.path("*/?.tsv");
  CHECK_THROWS_WITH(sample.read(), Contains("?.tsv: no file matches it"));

  sample.write("1.jsonl", R"({"a":1})");
  sample.write("2.jsonl", R"({"b":"x"})");
  sample.source.file = sample.path("*.jsonl");
  CHECK(sample.rows() == "(1,NULL),(NULL,'x')");

  sample.engine->write_file("SELECT toInt8(1) AS a, 'x' AS b", "Parquet", sample.path("1.parquet"));
  sample.engine->write_file("SELECT 'y' AS b, toInt32(300) AS a", "Parquet",
                            sample.path("2.parquet"));
  sample.source.file = sample.path("*.parquet");
  CHECK(sample.types() == "a Int32, b String");
  CHECK(sample.rows() == "(1,'x'),(300,'y')");
}

TEST_CASE("rows that do not fit go to the rejects, once each", "[files]") {
  Sample sample("a.csv", "k,n,e\n1,1,a\n2,300,a\n3,3\n4,4,z\n5,5,a,x\n6,6,a\n",
                "n UInt8; e Enum8('a' = 1)");
  Rejects rejects({.rows = 5}, sample.path("rejects"));
  const Table table = read_file_source(*sample.engine, sample.source, &rejects);
  CHECK(sample.engine->run("SELECT * FROM " + table.from, "Values") == "(1,1,'a'),(6,6,'a')");
  CHECK(rejects.count() == 4);
  CHECK_THAT(read_file(rejects.path()),
             Contains(R"(a.csv: line 3: column 'n' holds '300', which is not a valid UInt8",)"
                      R"("row":{"k":"2","n":"300","e":"a"}})") &&
                 Contains("line 4: the row that starts with '3' has too few") &&
                 Contains("line 5: column 'e' holds 'z'") && Contains("line 6: field 4, 'x'"));
  Rejects strict({.rows = 1}, sample.path("strict"));
  CHECK_THROWS_WITH(read_file_source(*sample.engine, sample.source, &strict),
                    Contains("more rows than max-errors"));

  Sample typed("a.parquet", "", "n UInt8");
  typed.holding("SELECT number * 200 AS n FROM numbers(3)", "Parquet");
  CHECK(read_file_source(*typed.engine, typed.source, &rejects).rows == 2);
  CHECK_THAT(read_file(rejects.path()), Contains("a.parquet: row 3: column 'n' holds '400'"));
}

TEST_CASE("a column keeps the type that an earlier load guessed", "[files]") {
  const auto [first, later, outcome] = GENERATE(table<std::string, std::string, std::string>({
      {"n/a", "1.10", "String ('1.10')"},
      {"x", "true", "String ('true')"},
      {"", "12", "Nullable(String) ('12')"},
      {"1", "", "Nullable(Int64) (NULL)"},
      {"1.5", "2", "Decimal(38, 10) (2)"},
      {"1", "2.5", "Decimal(38, 10) (2.5)"},
      {"1", "2.00", "Int64 (2)"},
      {"2024-01-01 10:00", "2024-01-02", "DateTime64(6, 'UTC') ('2024-01-02 00:00:00.000000')"},
      {"1", "01234", ""},
      {"1.5", "n/a", ""},
      {"2024-01-01", "2023-02-31", ""},
      {"true", "1", ""},
  }));
  CAPTURE(first, later);
  const Schema earlier = Sample("a.csv", "k,v\nk," + first).read().schema;
  const Sample sample("a.csv", "k,v\nk," + later);
  const auto read = [&] {
    return read_file_source(*sample.engine, sample.source, nullptr, earlier);
  };
  if (outcome.empty()) {
    CHECK_THROWS_WITH(read(),
                      Contains("line 2: column 'v' holds '" + later + "', but earlier loads"));
  } else {
    const Table table = read();
    CHECK(table.schema[1].type.sql() + " " +
              sample.engine->run("SELECT v FROM " + table.from, "Values") ==
          outcome);
  }
}

}  // namespace dimsmith::test
