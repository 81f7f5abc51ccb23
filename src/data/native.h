#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "base/time.h"
#include "data/decimal.h"
#include "data/type.h"

/// What BatchBuilder and RowCursor share. A Native block is a count of columns, a count of rows,
/// and for each column its name, its type, a byte per row for NULL if Nullable, and its values.
namespace dimsmith::native {

/// Bytes per value of a plain type; 0 for a String, whose values each start with their length.
inline size_t width(const Type& type) {
  return type.kind == Kind::Decimal ? decimal::width(type) : static_cast<size_t>(type.bits) / 8;
}

/// The time that one step of a plain Date or DateTime stands for; 1 for other types.
inline Micros tick(const Type& type) {
  if (type.kind == Kind::Date) return kDay;
  if (type.kind != Kind::DateTime) return 1;
  Micros unit = kSecond;
  for (int digit = 0; digit < type.scale; ++digit) unit /= 10;
  return unit;
}

/// The zone in which a database writes this type, when `zone` is that of its connection.
inline Zone zone_of(const Type& type, const Zone& zone) {
  return type.kind == Kind::DateTime && !type.has_zone ? zone : Zone();
}

inline void append_length(uint64_t length, std::string& out) {
  for (; length >= 0x80; length >>= 7U) out += static_cast<char>(length | 0x80U);
  out += static_cast<char>(length);
}

}  // namespace dimsmith::native
