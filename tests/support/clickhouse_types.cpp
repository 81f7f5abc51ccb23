#include "support/clickhouse_types.h"

#include <array>

#include <fmt/core.h>

#include "base/digest.h"
#include "connectors/clickhouse/client.h"

namespace dimsmith::test {
namespace {

struct Sample {
  const char* type;
  std::array<const char*, 3> values;
};

// clang-format off
const std::vector<Sample> kOnEveryServer = {
    {"Int8", {"-128", "127", "0"}},
    {"UInt16", {"65535", "0", "1"}},
    {"Int32", {"-2147483648", "2147483647", "0"}},
    {"Int64", {"-9223372036854775808", "9223372036854775807", "0"}},
    {"UInt64", {"18446744073709551615", "9007199254740993", "0"}},
    {"Float32", {"0.1", "16777216", "-inf"}},
    {"Float64", {"0.1", "-1e100", "inf"}},
    {"Decimal(9, 2)", {"-9999999.99", "0.01", "0"}},
    {"Decimal(18, 4)", {"99999999999999.9999", "-0.0001", "0"}},
    {"Decimal(38, 10)", {"9999999999999999999999999999.9999999999", "-1.5", "0"}},
    {"String", {R"('a,"b"\t\\N\r\n\'é😀 ')", "''", R"('\\N')"}},
    {"FixedString(3)", {R"('\xff\0\n')", "'a'", "''"}},
    {"Date", {"'1970-01-02'", "'2105-12-31'", "'2024-02-29'"}},
    {"DateTime", {"1700000000", "4200000000", "1000000000"}},
    // The first two read the same on that zone's clock.
    {"DateTime('Europe/Berlin')", {"1698539400", "1698543000", "1000000000"}},
    {"UUID", {"'61f0c404-5cb3-11e7-907b-a6006ad3dba0'", "'ffffffff-ffff-ffff-ffff-ffffffffffff'", "'00000000-0000-0000-0000-000000000000'"}},
    {R"(Enum8('a, (b' = -1, 'it\'s' = 2))", {"'a, (b'", R"('it\'s')", "'a, (b'"}},
    {"Enum16('LowCardinality(x)' = 1000)", {"'LowCardinality(x)'", "'LowCardinality(x)'", "'LowCardinality(x)'"}},
    {"Nullable(String)", {"NULL", "''", "'NULL'"}},
    {"Nullable(Int32)", {"0", "NULL", "-1"}},
    {"Array(String)", {R"(['a\'', '', '"],'])", "[]", "['z']"}},
    {"Array(Array(Nullable(UInt8)))", {"[[], [1, NULL]]", "[[2]]", "[]"}},
    {"Tuple(UInt8, String)", {"(1, 'a,b')", "(0, '')", R"((2, '"'))"}},
    {"LowCardinality(String)", {"'x'", "'y'", "'x'"}},
    {"LowCardinality(Nullable(String))", {"NULL", "'y'", "''"}},
};
const std::vector<Sample> kOnRecentServers = {
    {"Int128", {"-170141183460469231731687303715884105728", "1", "0"}},
    {"UInt256", {"115792089237316195423570985008687907853269984665640564039457584007913129639935", "1", "0"}},
    {"Float64", {"nan", "5e-324", "1.7976931348623157e308"}},
    {"Decimal(76, 20)", {"12345678901234567890123456789012345678901234567890.00000000000000000001", "-1", "0"}},
    {"Bool", {"true", "false", "true"}},
    {"Date32", {"'1900-01-01'", "'2299-12-31'", "'1969-12-31'"}},
    {"DateTime64(3)", {"'1900-01-02 00:00:00.001'", "'2299-12-30 23:59:59.999'", "'1970-01-01 00:00:00'"}},
    {"DateTime64(9, 'America/New_York')", {"'2024-01-02 03:04:05.123456789'", "'1969-01-01 00:00:00.000000001'", "'2200-01-01 00:00:00'"}},
    {"IPv4", {"'255.255.255.255'", "'0.0.0.0'", "'10.1.2.3'"}},
    {"IPv6", {"'2001:db8::1'", "'::'", "'::ffff:1.2.3.4'"}},
    {"Tuple(a Int8, `b c` Tuple(d Nullable(String), e Array(Date)))", {"(1, (NULL, ['2020-01-01']))", "(0, ('', []))", "(2, ('x', []))"}},
    {"Map(LowCardinality(String), Array(UInt64))", {"{'k': [18446744073709551615], '': []}", "{}", "{'z': [1, 2]}"}},
    {"Map(Int32, Decimal(9, 2))", {"{-1: 0.5}", "{}", "{1: 1, 2: 2}"}},
    {"Array(LowCardinality(Nullable(String)))", {"['a', NULL]", "[]", "['a']"}},
    {"Array(Tuple(DateTime, UUID))", {"[(1700000000, '61f0c404-5cb3-11e7-907b-a6006ad3dba0')]", "[]", "[]"}},
};
// clang-format on

}  // namespace

void create_table_of_all_types(const ClickHouseServer& server, const std::string& table) {
  std::vector<Sample> samples = kOnEveryServer;
  if (!server.takes_xml())
    samples.insert(samples.end(), kOnRecentServers.begin(), kOnRecentServers.end());
  std::string columns = "id UInt32, n Nested(k UInt8, v String)";
  Strings rows = {"1, [1, 2], ['a', 'b']", "2, [], []", "3, [3], ['']"};
  for (size_t i = 0; i < samples.size(); ++i) {
    columns += fmt::format(", c{} {}", i, samples[i].type);
    for (size_t row = 0; row < rows.size(); ++row)
      rows[row] += fmt::format(", {}", samples[i].values.at(row));
  }
  server.query("DROP TABLE IF EXISTS " + table);
  clickhouse::Settings settings;
  if (server.takes_xml()) settings["allow_experimental_low_cardinality_type"] = "1";
  clickhouse::Client(server.connection())
      .run(fmt::format("CREATE TABLE {} ({}) ENGINE = MergeTree ORDER BY id", table, columns),
           settings);
  server.query(fmt::format("INSERT INTO {} VALUES ({})", table, join(rows, "), (")));
}

std::string exact_rows(const ClickHouseServer& server, const std::string& table) {
  return to_hex(clickhouse::Client(server.connection())
                    .run(fmt::format("SELECT * FROM {} ORDER BY id FORMAT RowBinary", table)));
}

}  // namespace dimsmith::test
