#include "transform/limits.h"

#include <fmt/core.h>

#include "engine/conversion.h"
#include "transform/row_sql.h"

namespace dimsmith {
namespace {

void add_string_limits(const std::string& value, const Type& from, const StoredColumn& column,
                       const std::string& cannot, std::vector<Limit>& limits) {
  const Type& type = column.type;
  if (!type.binary) {
    limits.push_back({fmt::format("NOT isValidUTF8({})", value),
                      "which is not UTF-8 text; cut text with the ...UTF8 functions, and keep "
                      "bytes with hex() or in a binary column"});
  }
  if (!type.binary && column.refuses_nul) {
    limits.push_back(
        {fmt::format("position({}, '\\0') > 0", value), cannot + ": it has a NUL character"});
  }
  const bool in_bytes = type.binary || column.counts_bytes;
  if (type.length > 0 && (column.counts_bytes || !type.holds(from))) {
    limits.push_back(
        {fmt::format("{}({}) > {}", in_bytes ? "length" : "lengthUTF8", value, type.length),
         cannot + ": it is too long"});
  }
}

}  // namespace

std::string outside(const std::string& micros, Micros from, Micros to) {
  return fmt::format("{0} < {1} OR {0} >= {2}", micros, from, to);
}

std::vector<Limit> limits_of(const std::string& value, const Type& from, const StoredColumn& column,
                             bool is_key) {
  const Type& type = column.type;
  const Conversion stored = convert(value, from, type);
  const std::string cannot = fmt::format("which the table's {} cannot hold", column.declared);
  std::vector<Limit> limits;
  if (!stored.lossy.empty()) limits.push_back({stored.lossy, cannot + " exactly"});
  if (from.nullable && (is_key || !type.nullable)) {
    limits.push_back({fmt::format("isNull({})", value),
                      is_key ? "which no key may hold" : "but the table has it NOT NULL"});
  }
  if (column.holds_whole_type) return limits;
  if (column.bends) limits.push_back({column.bends(stored.value), cannot + " exactly"});
  if (type.kind == Kind::String) add_string_limits(stored.value, from, column, cannot, limits);
  if (type.kind == Kind::Float && column.refuses_nan) {
    limits.push_back({fmt::format("NOT isFinite({})", stored.value), cannot});
  }
  if (type.is_time()) {
    const std::string micros = type.kind == Kind::Date
                                   ? fmt::format("toInt32({}) * {}", stored.value, kDay)
                                   : micros_of(stored.value, type);
    limits.push_back({outside(micros, midnight(1, 1, 1), midnight(10'000, 1, 1)),
                      "which is outside the years 1 to 9999"});
  }
  return limits;
}

}  // namespace dimsmith
