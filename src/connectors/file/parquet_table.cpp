#include "connectors/file/parquet_table.h"

#include "base/error.h"
#include "connectors/file/checked_cast.h"
#include "connectors/file/declared_columns.h"
#include "connectors/file/text_file.h"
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

}  // namespace

Table read_parquet_table(Engine& engine, const Schema& declared, const Source& source) {
  Schema stored = describe_parquet(engine, source.file);
  const std::vector<const Column*> matches = match_declared(names_of(stored), declared, false);
  std::vector<CastColumn> casts;
  Strings aliases;
  for (auto& [name, type] : stored) {
    const Column* match = matches[casts.size()];
    std::string value = aliases.emplace_back(fmt::format("c{}", casts.size()));
    if (type.kind == Kind::DateTime && !contains(type.name, "'")) {
      type = Type::date_time(type.scale).with_nullable(type.nullable);
      const bool is_instant = match == nullptr || match->type.kind == Kind::DateTime;
      if (is_instant && !source.zone.is_utc()) value = from_zone(value, type, source.zone);
    }
    casts.push_back({value, type, match != nullptr ? *match : Column{name, type}});
    if (type.kind == Kind::Date) {
      // The engine refuses a Parquet date before 1900 or after 2299, but not its day number.
      casts.back().value =
          fmt::format("toDate32(fromUnixTimestamp64Milli(toInt64({}) * 86400000, 'UTC'))", value);
      type = Type::integer(32).with_nullable(type.nullable);
    }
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
