#include "connectors/kafka/logical_types.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "engine/zones.h"

namespace dimsmith::kafka {
namespace {

constexpr const char* kCount = "Nullable(Int64)";
constexpr const char* kText = "Nullable(String)";

struct Counted {
  enum class Of { Days, Instant, Reading, Clock };

  Of of;
  int digits = 0;  ///< Of a second, in its unit.
};

using enum Counted::Of;

const std::map<std::string, Counted> kCounts = {
    {"date", {Days}},
    {"time-millis", {Clock, 3}},
    {"time-micros", {Clock, 6}},
    {"timestamp-millis", {Instant, 3}},
    {"timestamp-micros", {Instant, 6}},
    {"timestamp-nanos", {Instant, 9}},
    {"local-timestamp-millis", {Reading, 3}},
    {"local-timestamp-micros", {Reading, 6}},
    {"local-timestamp-nanos", {Reading, 9}},
    {"org.apache.kafka.connect.data.Date", {Days}},
    {"org.apache.kafka.connect.data.Time", {Clock, 3}},
    {"org.apache.kafka.connect.data.Timestamp", {Instant, 3}},
    {"io.debezium.time.Date", {Days}},
    {"io.debezium.time.Time", {Clock, 3}},
    {"io.debezium.time.MicroTime", {Clock, 6}},
    {"io.debezium.time.NanoTime", {Clock, 9}},
    {"io.debezium.time.Timestamp", {Reading, 3}},
    {"io.debezium.time.MicroTimestamp", {Reading, 6}},
    {"io.debezium.time.NanoTimestamp", {Reading, 9}},
};

Shape counted_shape(const Counted& counted) {
  const int digits = counted.digits;
  if (counted.of == Days) return Shape::scalar(Type::date(), kCount, date_of_day);
  if (counted.of == Clock) {
    return Shape::scalar(Type::text(), kCount, [digits](const std::string& count) {
      return clock_text(digits == 9 ? fmt::format("intDiv({}, 1000)", count)
                                    : count + (digits == 3 ? " * 1000" : ""));
    });
  }
  const char* unit = digits == 3 ? "Milli" : digits == 6 ? "Micro" : "Nano";
  Shape shape = Shape::scalar(Type::date_time(digits), kCount, [unit](const std::string& count) {
    return fmt::format("fromUnixTimestamp64{}({}, 'UTC')", unit, count);
  });
  shape.is_local = counted.of == Reading;
  return shape;
}

Shape from_text(Type type, std::string wire, Shape::Meaning meaning = {}) {
  Shape shape = Shape::scalar(std::move(type), std::move(wire), std::move(meaning));
  shape.means_text = true;
  return shape;
}

}  // namespace

std::string decimal_text(const std::string& bytes, const std::string& scale) {
  // One of more than 32 bytes gives a text that is no number.
  const std::string number = fmt::format(
      "reinterpretAsInt256(concat(reverse({0}), repeat(if(reinterpretAsInt8({0}) < 0, '\\xff', "
      "'\\0'), 32)))",
      bytes);
  const std::string digits = fmt::format("toString(abs({}))", number);
  const std::string padded = fmt::format(
      "concat(repeat('0', toUInt8(greatest(0, {1} + 1 - length({0})))), {0})", digits, scale);
  return fmt::format(
      "if(length({0}) > 32, hex({0}), concat(if({1} < 0, '-', ''), if({3} > 0, concat(left({2}, "
      "-({3})), '.', right({2}, {3})), concat({4}, repeat('0', toUInt8(greatest(0, -({3}))))))))",
      bytes, number, padded, scale, digits);
}

std::string clock_text(const std::string& microseconds) {
  const std::string time = fmt::format("abs({})", microseconds);
  return fmt::format(
      "concat(if({0} < 0, '-', ''), if({1} < 36000000000, '0', ''), toString(intDiv({1}, "
      "3600000000)), substring(toString(fromUnixTimestamp64Micro(toInt64({1} % 3600000000), "
      "'UTC')), 14, if({1} % 1000000 = 0, 6, 13)))",
      microseconds, time);
}

Shape base64_bytes() {
  return Shape::scalar(Type::bytes(), kText, [](const std::string& text) {
    return fmt::format("base64Decode({})", text);
  });
}

std::optional<Shape> shape_of(const LogicalType& logical) {
  constexpr int kUnstatedPrecision = 38;
  constexpr int kMostDigits = 76;
  const auto& [name, precision, scale, is_base64] = logical;
  if (const auto counted = kCounts.find(name); counted != kCounts.end())
    return counted_shape(counted->second);
  if (name == "io.debezium.time.ZonedTimestamp") return from_text(Type::date_time(6), kText);
  const auto bytes = [decodes = is_base64](const std::string& value) {
    return decodes ? base64_bytes().meaning(value) : value;
  };
  if (name == "io.debezium.data.VariableScaleDecimal") {
    return from_text(Type::text(), "Tuple(scale Nullable(Int64), value Nullable(String))",
                     [bytes](const std::string& pair) {
                       return decimal_text(bytes(fmt::format("tupleElement({}, 2)", pair)),
                                           fmt::format("tupleElement({}, 1)", pair));
                     });
  }
  if (name != "decimal" && name != "org.apache.kafka.connect.data.Decimal") return std::nullopt;
  const int places = std::clamp(scale, 0, kMostDigits);
  const int digits = precision > 0 ? precision + places - scale : kUnstatedPrecision;
  return from_text(Type::decimal(std::clamp(digits, std::max(places, 1), kMostDigits), places),
                   kText, [bytes, places = scale](const std::string& value) {
                     return decimal_text(bytes(value), std::to_string(places));
                   });
}

}  // namespace dimsmith::kafka
