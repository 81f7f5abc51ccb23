#include "dictionary/column_types.h"

#include "base/error.h"
#include "engine/conversion.h"
#include "engine/sql.h"

namespace dimsmith {
namespace {

const Strings kModernOthers = {"IPv4", "IPv6", "Int128", "UInt128", "Int256", "UInt256"};
/// Types whose text says all that a value is.
const Strings kTextualOthers = {"Enum8", "Enum16", "Time", "Time64", "Nothing", "BFloat16"};

Type other_type(const Column& column, const Capabilities& server) {
  const std::string family = split(column.type.name, '(').front();
  const bool modern = has(kModernOthers, family);
  if (family == "UUID" || (modern && server.modern_types)) return column.type;
  if (modern || has(kTextualOthers, family)) return Type::text();
  fail("column '{}' has the type {}, which a dictionary cannot hold; cast it in the SELECT",
       column.name, column.type.name);
}

/// Date or DateTime, for a server that lacks Date32 and DateTime64; text if they would lose values.
Type narrow_time(const Column& column, const Profile& profile, const Capabilities& server,
                 const Schema& published) {
  Type narrow = Type::parse(column.type.kind == Kind::Date ? "Date" : "DateTime");
  if (column.type.bits == narrow.bits) return narrow;
  const Column* before = find_named(published, column.name);
  if (before != nullptr && before->type.kind == Kind::String) return Type::text();
  if (column.type.scale == 0 && !has(profile.wide_times, column.name)) return narrow;
  if (before != nullptr && before->type.name == narrow.name) {
    fail(
        "column '{}' is published as {}, which on ClickHouse {} holds only whole seconds from "
        "1970-01-02 to 2105-12-31; correct the values, or publish it as text under another name",
        column.name, narrow.name, server.version);
  }
  return Type::text();
}

Type type_of_values(const Column& column, const Profile& profile, const Capabilities& server,
                    const Schema& published) {
  const Type& type = column.type;
  switch (type.kind) {
    case Kind::Integer:
    case Kind::Float: return type;
    case Kind::String: return Type::text();
    case Kind::Other: return other_type(column, server);
    case Kind::Bool: return server.modern_types ? type : Type::integer(8, false);
    case Kind::Date:
    case Kind::DateTime:
      return server.modern_types ? type : narrow_time(column, profile, server, published);
    case Kind::Decimal:
      if (server.modern_types) return type;
      return Type::integer(64).holds(type) ? Type::integer(64) : Type::text();
    case Kind::Nested:
      return server.modern_types && type.name.starts_with("Array(") ? type : Type::text();
  }
  return type;
}

std::string converted(const Column& column, const Type& type) {
  std::string value = sql::name(column.name);
  if (type.kind != Kind::String || type.name == column.type.name) return value;
  if (column.type.kind == Kind::Decimal) {
    return fmt::format("toDecimalString({}, {})", value, column.type.scale);
  }
  return convert(value, column.type, type).value;
}

}  // namespace

Type dictionary_type(const Column& column, const Profile& profile, const Capabilities& server,
                     const Schema& published) {
  // Parsing drops what only SQL databases know of a type, as a manifest does.
  return Type::parse(type_of_values(column, profile, server, published).name)
      .with_nullable(column.type.nullable && server.modern_types);
}

std::string as_dictionary_type(const Column& column, const Type& type) {
  const std::string value = converted(column, type);
  if (type.nullable || !column.type.nullable) return sql::cast(value, type);
  return sql::cast(fmt::format("ifNull({}, defaultValueOfTypeName({}))",
                               sql::cast(value, type.with_nullable(true)), sql::text(type.name)),
                   type);
}

}  // namespace dimsmith
