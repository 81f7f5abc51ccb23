#include "support/engine.h"

#include <catch2/catch.hpp>

#include "base/error.h"
#include "data/batch_builder.h"
#include "engine/conversion.h"
#include "engine/sql.h"

namespace dimsmith::test {

TEST_CASE("plain values pass through the engine unchanged", "[engine]") {
  const auto [type, text] = GENERATE(table<std::string, std::string>({
      {"Int8", "-128"},
      {"UInt32", "4294967295"},
      {"Int64", "-9223372036854775808"},
      {"UInt64", "18446744073709551615"},
      {"Decimal(3, 2)", "-0.05"},
      {"Decimal(12, 0)", "0"},
      {"Decimal(38, 10)", "-9999999999999999999999999999.9999999999"},
      {"Decimal(65, 30)", "12345678901234567890123456789012345.123456789012345678901234567891"},
      {"Float64", "0.1"},
      {"Float32", "nan"},
      {"Date32", "1000-01-01"},
      {"DateTime64(6, 'UTC')", "9999-12-31 23:59:59.999999"},
      {"DateTime64(0, 'UTC')", "1900-01-01 00:00:01"},
      {"Nullable(String)", std::string("a\0\t\\'", 5)},
  }));
  const auto engine = new_engine();
  const auto value = stream_of({{"v", Type::parse(type)}}, {{text}});
  const Table staged = engine->stage(*value);
  const std::string select = "SELECT v FROM " + staged.from;
  CHECK(engine->texts(select) == std::vector<TextRow>{{text}});
  CHECK(read_as_text(*engine->query(select)) == std::vector<TextRow>{{text}});
}

TEST_CASE("the batch builder refuses what a type cannot hold", "[engine]") {
  const auto [type, text] = GENERATE(table<std::string, std::string>({
      {"UInt8", "300"},
      {"UInt64", "-1"},
      {"Int32", ""},
      {"Decimal(10, 2)", "1.239"},
      {"Decimal(3, 2)", "10"},
      {"Date32", "2023-02-31"},
      {"Date32", "2023-02-01 10:00:00"},
      {"DateTime64(0, 'UTC')", "2023-02-01 10:00:00.5"},
      {"DateTime64(0, 'UTC')", "0000-00-00 00:00:00"},
  }));
  const auto value = stream_of({{"v", Type::parse(type)}}, {{text}});
  CHECK_THROWS_WITH(value->next(), Catch::StartsWith("column 'v' holds '" + text + "'"));
}

TEST_CASE("a conversion keeps the value or says that it cannot", "[engine]") {
  const auto [value, to, expected] = GENERATE(table<std::string, std::string, std::string>({
      {"'255'", "UInt8", "255"},
      {"'300'", "UInt8", "lossy"},
      {"''", "Int32", "lossy"},
      {"toInt64(-1)", "UInt64", "lossy"},
      {"'1.230'", "Decimal(10, 2)", "1.23"},
      {"'1.239'", "Decimal(10, 2)", "lossy"},
      {"'0.5'", "Decimal(2, 2)", "0.5"},
      {"'12345.5'", "Decimal(5, 2)", "lossy"},
      {"'-'", "Decimal(5, 2)", "lossy"},
      {"toDecimal32(7, 2)", "Int16", "7"},
      {"toDecimal32('0.1', 2)", "Float64", "0.1"},
      {"toInt64(9007199254740993)", "Float64", "lossy"},
      {"0.123456789", "Float32", "lossy"},
      {"'1e999'", "Float64", "lossy"},
      {"'2023-02-31'", "Date32", "lossy"},
      {"'1000-01-01'", "Date32", "1000-01-01"},
      {"'1969-12-31'", "Date", "lossy"},
      {"'2199-12-31 23:59:59'", "DateTime", "lossy"},
      {"'9999-12-31 23:59:59.5'", "DateTime64(3, 'UTC')", "9999-12-31 23:59:59.500"},
      {"toDateTime('2020-01-01 00:00:01')", "Date32", "lossy"},
      {"toDate('2020-01-01')", "DateTime64(0, 'UTC')", "2020-01-01 00:00:00"},
      {"toDateTime64('2020-01-01 00:00:00.0000001', 9)", "DateTime64(6, 'UTC')", "lossy"},
      {"toFixedString('a', 2)", "String", std::string("a\0", 2)},
      {"[1.5, nan]", "String", R"([1.5,"nan"])"},
      {R"('{"1":"a"}')", "Map(UInt8, String)", "{1:'a'}"},
      {"'[1, 300]'", "Array(UInt8)", "lossy"},
      {"'x'", "Enum8('a' = 1)", "lossy"},
      {"'a'", "Enum8('a' = 1)", "a"},
      {"'x'", "UUID", "lossy"},
      {"'abc'", "FixedString(2)", "lossy"},
      {"toUInt8(2)", "Bool", "lossy"},
  }));
  CAPTURE(value, to);
  const auto engine = new_engine();
  const std::string input = fmt::format("SELECT materialize({}) AS v", value);
  const Conversion conversion = convert("v", engine->describe(input)[0].type, Type::parse(to));
  const TextRow row = engine->texts(fmt::format("SELECT {}, {} FROM ({})", conversion.value,
                                                sql::any_of({"0", conversion.lossy}), input))[0];
  CHECK((row[1] == "0" ? row[0].value_or("NULL") : "lossy") == expected);
}

TEST_CASE("an error in mid-stream throws and does not end the stream", "[engine]") {
  const auto engine = new_engine();
  const auto rows =
      engine->query("SELECT throwIf(number = 500000, 'broken') FROM numbers(1000000)");
  CHECK_THROWS_WITH(read_as_text(*rows), "broken");
  CHECK(engine->texts("SELECT 1") == std::vector<TextRow>{{"1"}});
}

TEST_CASE("engine errors give the reason alone", "[engine]") {
  CHECK_THROWS_WITH(new_engine()->execute("SELECT numbr FROM numbers(1)"),
                    "Unknown expression identifier `numbr`. Maybe you meant: ['number']");
}

TEST_CASE("files are read and written under any name", "[engine]") {
  const ScratchFolder folder(fs::temp_directory_path());
  const fs::path file = folder.path() / "a{1,2}*?'.gz";
  const auto engine = new_engine();
  CHECK(engine->write_file("SELECT number FROM numbers(3)", "CSV", file) == 3);
  CHECK(read_file(file) == "0\n1\n2\n");
  const Table copy =
      engine->materialize("SELECT * FROM " + engine->read_file(file, "CSV", "n Int8"));
  CHECK(copy.rows == 3);
  CHECK(engine->materialize("SELECT * FROM " + copy.from + " WHERE n > 5").rows == 0);
}

TEST_CASE("each session has names of its own", "[engine]") {
  const auto first = new_engine();
  const auto second = first->new_session();
  first->define("t", "SELECT 0");
  first->define("t", "SELECT 1");
  second->define("t", "SELECT 2");
  CHECK(first->texts("SELECT * FROM t") == std::vector<TextRow>{{"1"}});
  CHECK(second->texts("SELECT * FROM t") == std::vector<TextRow>{{"2"}});
}

}  // namespace dimsmith::test
