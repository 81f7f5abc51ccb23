#include "dictionary/column_types.h"

#include "base/error.h"
#include "engine/conversion.h"
#include "engine/sql.h"

namespace dimsmith {
namespace {

const Strings kAddresses = {"IPv4", "IPv6"};
const Strings kModernOthers = {"Int128", "UInt128", "Int256", "UInt256"};
/// Types whose text says all that a value is.
const Strings kTextualOthers = {"Enum8", "Enum16", "Time", "Time64", "Nothing", "BFloat16"};

Type other_type(const Column& column, const Capabilities& server) {
  const std::string family = split(column.type.name, '(').front();
  const bool modern = has(kModernOthers, family);
  const bool address = has(kAddresses, family);
  if (family == "UUID" || (modern && server.modern_types) || (address && server.address_types)) {
    return column.type;
  }
  if (modern || address || has(kTextualOthers, family)) return Type::text();
  fail("column '{}' has the type {}, which a dictionary cannot hold; cast it in the SELECT",
       column.name, column.type.name);
}

/// Date or DateTime, for a server that lacks Date32 and DateTime64; text if they would lose values.
Type narrow_time(const Column& column, const Profile& profile, const Capabilities& server,
                 const Schema& published) {
  Type narrow = Type::parse(column.type.kind == Kind::Date ? "Date" : "DateTime");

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

std::string converted(const std::string& value, const Type& from, const Type& to) {
  if (to.kind != Kind::String || to.name == from.name) return value;
  if (from.kind == Kind::Decimal) return fmt::format("toDecimalString({}, {})", value, from.scale);
  return convert(value, from, to).value;
}

/// An array is written as in ClickHouse's configs, not as JSON.
Conversion parse_default(const std::string& text, const Type& type) {
  if (type.kind == Kind::Nested) return {sql::cast(sql::text(text), type)};
  return convert(sql::text(text), Type::text(), type);
}

}  // namespace

Type dictionary_type(const Column& column, const Profile& profile, const Capabilities& server,
                     const Schema& published) {
  // Parsing drops what only SQL databases know of a type, as a manifest does.
  return Type::parse(type_of_values(column, profile, server, published).name)
      .with_nullable(column.type.nullable && server.modern_types);
}

std::string as_dictionary_type(const std::string& value, const Type& from, const Type& to,
                               const std::string& stated_default) {
  if (to.nullable || !from.nullable) return sql::cast(converted(value, from, to), to);
  return sql::cast(
      fmt::format("ifNull({}, {})", sql::cast(converted(value, from, to), to.with_nullable(true)),
                  stated_default.empty()
                      ? fmt::format("defaultValueOfTypeName({})", sql::text(to.name))
                      : default_as(stated_default, from, to)),
      to);
}

void check_default(Engine& engine, const AttributeRule& rule, const Type& type) {
  const Conversion parsed = parse_default(rule.default_value, type);
  try {
    const std::string lossy = parsed.lossy.empty() ? "0" : parsed.lossy;
    if (engine.texts(fmt::format("SELECT toUInt8({}), {}", lossy, parsed.value)).at(0)[0] == "0") {
      return;
    }
  } catch (const Error&) {
    // The message below says it better.
  }
  fail_usage("{}: the default {} is not a value of {}", rule.origin, show_value(rule.default_value),
             type.name);
}

std::string default_as(const std::string& text, const Type& stated, const Type& to) {
  return sql::cast(converted(parse_default(text, stated).value, stated, to),
                   to.with_nullable(false));
}

std::string select_as(const Strings& values, const Strings& names, const std::string& from) {
  Strings numbered;
  for (const std::string& value : values) {
    numbered.push_back(fmt::format("{} AS dimsmith_{}", value, numbered.size()));
  }
  return sql::renamed(fmt::format("SELECT {} FROM {}", join(numbered), from), names);
}

}  // namespace dimsmith
