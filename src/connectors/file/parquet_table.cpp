#include "connectors/file/parquet_table.h"

#include "base/error.h"
#include "connectors/file/checked_cast.h"
#include "connectors/file/declared_columns.h"
#include "connectors/file/text_file.h"
#include "engine/conversion.h"
#include "engine/sql.h"

namespace dimsmith {
namespace {

/// Parquet has no Tuple without names, so the fields of one are stored as `1`, `2` and so on.
std::string without_numbered_fields(std::string type) {
  for (int field = 1; contains(type, fmt::format("`{}` ", field)); ++field) {
    type = replace_all(type, fmt::format("`{}` ", field), "");
  }
  return type;
}

/// The file's columns. A timestamp that is not in UTC has a type that names no zone.
Schema describe_parquet(Engine& engine, const fs::path& file) {
  Schema schema;
  try {
    for (const TextRow& row : engine.texts(
             fmt::format("DESCRIBE {} SETTINGS input_format_parquet_local_time_as_utc = 0, "
                         "input_format_parquet_enable_json_parsing = 0",
                         engine.read_file(file, "Parquet", "")))) {
      schema.push_back({*row.at(0), Type::parse(without_numbered_fields(*row.at(1)))});
    }
  } catch (const Error& error) {
    const std::string reason = ParseFailure(error.what()).reason;
    fail("it is cut short, or is not Parquet ({})", reason.substr(0, reason.find(" You can ")));
  }
  return schema;
}

/// The engine's name for a zone.
std::string zone_name(const Zone& zone) {
  const Micros offset = zone.to_local(0);
  if (!zone.name().starts_with('+') && !zone.name().starts_with('-')) return zone.name();
  return fmt::format("Fixed/UTC{}{}", offset < 0 ? '-' : '+',
                     format_time(std::abs(offset)).substr(std::string_view("YYYY-MM-DD ").size()));
}

/// Reads a UTC date-time's clock as `zone`'s, by the rules of Zone::to_instant.
std::string from_zone(const std::string& value, const Type& type, const Zone& zone) {
  return fmt::format(
      "if({0} < {1} OR {0} >= {2}, {0}, toTimeZone(toDateTime64(toString({0}), {3}, {4}), 'UTC'))",
      value, sql::time(midnight(1900, 1, 2)), sql::time(midnight(2262, 1, 1)), type.scale,
      sql::text(zone_name(zone)));
}

/// A date, or a text with a date-time in `zone` or with a `Z`, as the text of that time in UTC.
std::string as_utc_text(const std::string& value, const Type& to, const Zone& zone) {
  const std::string text = fmt::format("toString({})", value);
  const Type time = Type::date_time(to.scale);
  const Conversion local = convert(
      fmt::format("replaceOne(trim(TRAILING 'Z' FROM {}), 'T', ' ')", text), Type::text(), time);
  return fmt::format("if({1}, {0}, toString(if(endsWith({0}, 'Z'), {2}, {3})))", text, local.lossy,
                     local.value, from_zone(local.value, time, zone));
}

/// How to read the column called `alias`, which this sets to the type to ask the engine for.
CastColumn cast_of(Column& stored, const std::string& alias, const Column* declared,
                   const Zone& zone) {
  Type& type = stored.type;
  const bool is_local_time = type.kind == Kind::DateTime && !contains(type.name, "'");
  if (is_local_time) type = Type::date_time(type.scale).with_nullable(type.nullable);
  CastColumn cast{alias, type, declared != nullptr ? *declared : stored};
  if (type.kind == Kind::Date) {
    // The engine refuses a Parquet date before 1900 or after 2299, but not its day number.
    type = Type::integer(32).with_nullable(type.nullable);
    cast.value =
        fmt::format("toDate32(fromUnixTimestamp64Milli(toInt64({}) * 86400000, 'UTC'))", alias);
  }
  if (cast.to.type.kind != Kind::DateTime) return cast;
  if (is_local_time && !zone.is_utc()) cast.value = from_zone(alias, type, zone);
  if (cast.from.kind == Kind::String || cast.from.kind == Kind::Date) {
    cast.value = as_utc_text(cast.value, cast.to.type, zone);
    cast.from = Type::text().with_nullable(type.nullable);
  }
  return cast;
}

}  // namespace

Table read_parquet_table(Engine& engine, const Schema& declared, const Source& source) {
  Schema stored = describe_parquet(engine, source.file);
  const std::vector<const Column*> matches = match_declared(names_of(stored), declared, false);
  std::vector<CastColumn> casts;
  Strings aliases;
  for (size_t i = 0; i < stored.size(); ++i) {
    aliases.push_back(fmt::format("c{}", i));
    casts.push_back(cast_of(stored[i], aliases[i], matches[i], source.zone));
  }
  const std::string rows =
      fmt::format("(SELECT * FROM {}) AS stored({})",
                  engine.read_file(source.file, "Parquet", sql::structure(stored)), join(aliases));
  try {
    return checked_cast(engine, rows, casts, "rowNumberInAllBlocks() + 1", "row");
  } catch (const Error& error) {
    fail("{}", ParseFailure(error.what()).reason);
  }
}

}  // namespace dimsmith
