#include "connectors/clickhouse/column_layout.h"

#include <cstring>
#include <map>

#include "connectors/clickhouse/type_spelling.h"
#include "data/native.h"

namespace dimsmith::clickhouse {
namespace {

const std::map<std::string, std::string> kLaidOutAs = {
    {"Nothing", "Int8"},
    {"Enum8", "Int8"},
    {"Enum16", "Int16"},
    {"BFloat16", "Int16"},
    {"IPv4", "Int32"},
    {"Time", "Int32"},
    {"Time64", "Int64"},
    {"UUID", "FixedString(16)"},
    {"IPv6", "FixedString(16)"},
    {"Int128", "FixedString(16)"},
    {"UInt128", "FixedString(16)"},
    {"Int256", "FixedString(32)"},
    {"UInt256", "FixedString(32)"},
    {"Point", "Tuple(Float64, Float64)"},
    {"Ring", "Array(Point)"},
    {"LineString", "Array(Point)"},
    {"Polygon", "Array(Ring)"},
    {"MultiLineString", "Array(Ring)"},
    {"MultiPolygon", "Array(Polygon)"},
};

uint64_t end_at(const std::string& bytes, size_t at) {
  uint64_t end = 0;
  std::memcpy(&end, &bytes[at], sizeof end);
  return end;
}

}  // namespace

uint64_t ArrivingBytes::take_length() {
  uint64_t length = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const size_t place = skip(1);
    const auto byte = static_cast<unsigned char>(bytes[place]);
    length |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) break;
  }
  return length;
}

std::optional<ColumnLayout> ColumnLayout::of(std::string_view type) {
  const auto [head, arguments, names] = SpelledType(type);
  if (kLaidOutAs.contains(head)) return of(kLaidOutAs.at(head));
  if (head.starts_with("Interval")) return of("Int64");
  if (head == "SimpleAggregateFunction") return of(arguments.at(1));
  if (head == "String") return ColumnLayout(Own::Strings, 0);
  if (head == "Nullable") return ColumnLayout(Own::Fixed, 1).with_parts(arguments);
  // An empty Tuple has a byte for each row.
  if (head == "Tuple")
    return ColumnLayout(Own::Fixed, arguments.empty() ? 1 : 0).with_parts(arguments);
  if (has({"Array", "Map", "Nested"}, head))
    return ColumnLayout(Own::Ends, sizeof(uint64_t)).with_parts(arguments);
  const Type scalar = Type::parse(type);
  if (scalar.kind == Kind::Other || scalar.low_cardinality) return std::nullopt;
  return ColumnLayout(Own::Fixed, head == "FixedString" ? scalar.length : native::width(scalar));
}

std::optional<ColumnLayout> ColumnLayout::with_parts(const Strings& types) && {
  for (const std::string& type : types) {
    std::optional<ColumnLayout> part = of(type);
    if (!part) return std::nullopt;
    parts_.push_back(std::move(*part));
  }
  return std::move(*this);
}

/// Gives the number of values that each part has up to there.
uint64_t ColumnLayout::skip_own(ArrivingBytes& block, uint64_t rows) const {
  if (own_ == Own::Strings) {
    for (uint64_t row = 0; row < rows; ++row) block.skip(block.take_length());
    return rows;
  }
  uint64_t size = 0;
  block.skip(__builtin_mul_overflow(rows, width_, &size) ? UINT64_MAX : size);
  return own_ == Own::Ends && rows > 0 ? end_at(block.bytes, block.at - width_) : rows;
}

void ColumnLayout::locate(ArrivingBytes& block, uint64_t rows) {
  next_ = block.at;
  elements_copied_ = 0;
  const uint64_t values = skip_own(block, rows);
  for (ColumnLayout& part : parts_) part.locate(block, values);
}

void ColumnLayout::copy_next(ArrivingBytes& block, uint64_t rows, std::string& out) {
  if (rows == 0) return;
  block.at = next_;
  uint64_t values = skip_own(block, rows);
  const size_t start = out.size();
  out.append(block.bytes, next_, block.at - next_);
  next_ = block.at;
  if (own_ == Own::Ends) {
    for (size_t at = start; at < out.size(); at += width_) {
      const uint64_t end = end_at(out, at) - elements_copied_;
      std::memcpy(&out[at], &end, sizeof end);
    }
    values -= elements_copied_;
    elements_copied_ += values;
  }
  for (ColumnLayout& part : parts_) part.copy_next(block, values, out);
}

}  // namespace dimsmith::clickhouse
