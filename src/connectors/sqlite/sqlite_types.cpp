#include "connectors/sqlite/sqlite_types.h"

#include <fmt/core.h>

namespace dimsmith {
namespace {

/// A declared type with "BLOB" in it, and no "INT", has no affinity.
constexpr std::string_view kUnsigned64 = "UNSIGNED_64_BLOB";

std::optional<Type> declared_decimal(std::string_view declared) {
  const size_t open = declared.find('(');
  if (open == std::string_view::npos) return std::nullopt;
  Strings numbers = split(declared.substr(open + 1, declared.find(')') - open - 1), ',');
  numbers.resize(2, "0");
  const int precision = parse_number<int>(trim(numbers[0])).value_or(0);
  const int scale = parse_number<int>(trim(numbers[1])).value_or(-1);
  if (precision < 1 || precision > 76 || scale < 0 || scale > precision) return std::nullopt;
  return Type::decimal(precision, scale);
}

}  // namespace

std::optional<Type> sqlite_declared_type(std::string_view declared) {
  const std::string name = to_lower(declared);
  if (equals_ignoring_case(name, kUnsigned64)) return Type::integer(64, false);
  if (name.starts_with("dec") || name.starts_with("numeric")) return declared_decimal(name);
  if (name.starts_with("bool")) return Type::boolean();
  if (name == "date") return Type::date();
  if (name.starts_with("datetime") || name.starts_with("timestamp")) return Type::date_time(6);
  // The rest follows SQLite's rules of affinity.
  if (contains(name, "int")) return Type::integer(64);
  if (contains(name, "char") || contains(name, "clob") || contains(name, "text"))
    return Type::text();
  if (contains(name, "blob")) return Type::bytes();
  if (contains(name, "real") || contains(name, "floa") || contains(name, "doub")) {
    return Type::floating(64);
  }
  return std::nullopt;
}

StoredColumn sqlite_column_for(const Column& column) {
  const Type type = column.type.plain();
  std::string declared;
  switch (type.kind) {
    case Kind::Bool: declared = "BOOLEAN"; break;
    case Kind::Integer: declared = Type::integer(64).holds(type) ? "INTEGER" : kUnsigned64; break;
    case Kind::Decimal:
      declared = fmt::format("DECIMAL_TEXT({},{})", type.precision, type.scale);
      break;
    case Kind::Float: declared = "REAL"; break;
    case Kind::Date: declared = "DATE"; break;
    case Kind::DateTime: declared = "DATETIME"; break;
    default: declared = type.binary ? "BLOB" : "TEXT";
  }
  return {column.name, sqlite_declared_type(declared).value().with_nullable(type.nullable),
          declared};
}

}  // namespace dimsmith
