#include "data/type.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"

namespace dimsmith {
namespace {

constexpr int kMostDecimalDigits = 76;
constexpr int kMicrosecondScale = 6;

int number_in(std::string_view text) { return parse_number<int>(trim(text)).value_or(0); }

Type parse_bare(std::string_view name, std::string_view head, const Strings& arguments) {
  Type type{.kind = Kind::Other};
  if (head == "Bool") {
    type = Type::boolean();
  } else if (head.starts_with("Int") || head.starts_with("UInt")) {
    const int bits = number_in(head.substr(head.find('t') + 1));
    if (bits >= 8 && bits <= 64) type = Type::integer(bits, head[0] == 'I');
  } else if (head == "Float32" || head == "Float64") {
    type = Type::floating(head == "Float32" ? 32 : 64);
  } else if (head == "Decimal" && arguments.size() == 2) {
    return Type::decimal(number_in(arguments[0]), number_in(arguments[1]));
  } else if (head == "String") {
    type = Type::text();
  } else if (head == "FixedString") {
    type = Type::bytes(number_in(arguments[0]));
  } else if (head == "Date" || head == "Date32") {
    type = {.kind = Kind::Date, .bits = head == "Date" ? 16 : 32};
  } else if (head == "DateTime") {
    type = {.kind = Kind::DateTime, .bits = 32};
  } else if (head == "DateTime64") {
    type = Type::date_time(number_in(arguments[0]));
  } else if (head == "Array" || head == "Tuple" || head == "Map" || head == "Nested") {
    type.kind = Kind::Nested;
  }
  type.name = name;
  return type;
}

bool holds_exact_number(const Type& wide, const Type& narrow) {
  if (!narrow.is_exact_number()) return false;
  if (narrow.kind == Kind::Bool) return wide.whole_digits() > 0;
  if (wide.kind == Kind::Decimal) {
    return wide.scale >= narrow.scale && wide.whole_digits() >= narrow.whole_digits();
  }
  if (wide.kind == Kind::Bool || narrow.scale > 0) return false;
  if (narrow.kind == Kind::Decimal) {
    return wide.is_signed && wide.whole_digits() > narrow.whole_digits();
  }
  if (wide.is_signed == narrow.is_signed) return wide.bits >= narrow.bits;
  return wide.is_signed && wide.bits > narrow.bits;
}

Type widest_of_plain(const Type& a, const Type& b) {
  if (a.kind == Kind::DateTime) return Type::date_time(std::max(a.scale, b.scale));
  if (a.kind == Kind::String) {
    if (a.length == 0 || b.length == 0) return a.binary || b.binary ? Type::bytes() : Type::text();
    if (!a.binary && !b.binary) return Type::text(std::max(a.length, b.length));
    const auto most_bytes = [](const Type& type) { return type.length * (type.binary ? 1 : 4); };
    return Type::bytes(std::max(most_bytes(a), most_bytes(b)));
  }
  if (!a.is_exact_number()) return a.bits >= b.bits ? a : b;
  for (const int bits : {16, 32, 64}) {
    if (Type both = Type::integer(bits); both.holds(a) && both.holds(b)) return both;
  }
  const int scale = std::max(a.scale, b.scale);
  const int whole = std::max(a.whole_digits(), b.whole_digits());
  return Type::decimal(std::min(whole + scale, kMostDecimalDigits), scale);
}

}  // namespace

Type Type::parse(std::string_view spelling) {
  const size_t open = spelling.find('(');
  const std::string_view head = spelling.substr(0, open);
  const std::string_view inside =
      open == std::string_view::npos ? "" : spelling.substr(open + 1, spelling.size() - open - 2);
  if (head == "LowCardinality") {
    Type type = parse(inside);
    type.low_cardinality = true;
    return type;
  }
  if (head == "Nullable") return parse(inside).with_nullable(true);
  return parse_bare(spelling, head, split(inside, ','));
}

Type Type::boolean() { return {.kind = Kind::Bool, .name = "Bool", .bits = 8, .is_signed = false}; }

Type Type::integer(int bits, bool is_signed) {
  return {.kind = Kind::Integer,
          .name = fmt::format("{}Int{}", is_signed ? "" : "U", bits),
          .bits = bits,
          .is_signed = is_signed};
}

Type Type::decimal(int precision, int scale) {
  return {.kind = Kind::Decimal,
          .name = fmt::format("Decimal({}, {})", precision, scale),
          .precision = precision,
          .scale = scale};
}

Type Type::floating(int bits) {
  return {.kind = Kind::Float, .name = fmt::format("Float{}", bits), .bits = bits};
}

Type Type::text(uint64_t length) { return {.length = length}; }

Type Type::bytes(uint64_t length) { return {.length = length, .binary = true}; }

Type Type::date() { return {.kind = Kind::Date, .name = "Date32", .bits = 32}; }

Type Type::date_time(int scale) {
  return {.kind = Kind::DateTime,
          .name = fmt::format("DateTime64({}, 'UTC')", scale),
          .bits = 64,
          .scale = scale};
}

std::string Type::sql() const { return nullable ? fmt::format("Nullable({})", name) : name; }

Type Type::with_nullable(bool allow_null) const {
  Type type = *this;
  type.nullable = allow_null;
  return type;
}

Type Type::plain() const {
  Type type = *this;
  switch (kind) {
    case Kind::String: type.name = "String"; break;
    case Kind::Date: type = date(); break;
    case Kind::DateTime: type = date_time(std::min(scale, kMicrosecondScale)); break;
    case Kind::Nested:
    case Kind::Other: type = text(); break;
    default: break;
  }
  type.nullable = nullable;
  type.guessed = guessed;
  type.low_cardinality = false;
  return type;
}

int Type::whole_digits() const {
  if (kind == Kind::Decimal) return precision - scale;
  if (kind == Kind::Bool) return 1;
  if (bits == 64) return is_signed ? 19 : 20;
  if (bits == 32) return 10;
  return bits == 16 ? 5 : 3;
}

bool Type::holds(const Type& other) const {
  if (is_exact_number()) return holds_exact_number(*this, other);
  if (kind != other.kind) return false;
  switch (kind) {
    case Kind::String:
      if (!is_plain()) return name == other.name;
      return widest_of_plain(*this, other).length == length && (binary || !other.binary);
    case Kind::Float:
    case Kind::Date: return bits >= other.bits;
    // Beyond microseconds a DateTime64 gives up years for digits.
    case Kind::DateTime:
      return bits >= other.bits && (scale == other.scale || (scale > other.scale && scale <= 6));
    default: return name == other.name;
  }
}

bool same_family(const Type& a, const Type& b) {
  return a.plain().kind == b.plain().kind || (a.is_exact_number() && b.is_exact_number());
}

Type widest(const Type& a, const Type& b) {
  const bool nullable = a.nullable || b.nullable;
  if (a.holds(b)) return a.with_nullable(nullable);
  if (b.holds(a)) return b.with_nullable(nullable);
  return widest_of_plain(a.plain(), b.plain()).with_nullable(nullable);
}

}  // namespace dimsmith
