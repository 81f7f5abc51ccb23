#include "engine/zones.h"

#include <cstdlib>

#include <fmt/core.h>

#include "engine/conversion.h"
#include "engine/sql.h"

namespace dimsmith {

std::string engine_name_of(const Zone& zone) {
  const Micros offset = zone.to_local(0);
  if (!zone.name().starts_with('+') && !zone.name().starts_with('-')) return zone.name();
  return fmt::format("Fixed/UTC{}{}", offset < 0 ? '-' : '+',
                     format_time(std::abs(offset)).substr(std::string_view("YYYY-MM-DD ").size()));
}

std::string from_zone(const std::string& value, const Type& type, const Zone& zone) {
  return fmt::format(
      "if({0} < {1} OR {0} >= {2}, {0}, toTimeZone(toDateTime64(toString({0}), {3}, {4}), 'UTC'))",
      value, sql::time(midnight(1900, 1, 2)), sql::time(midnight(2262, 1, 1)), type.scale,
      sql::text(engine_name_of(zone)));
}

std::string as_utc_text(const std::string& value, const Type& to, const Zone& zone) {
  const std::string text = fmt::format("toString({})", value);
  const Type time = Type::date_time(to.scale);
  const Conversion local = convert(
      fmt::format("replaceOne(trim(TRAILING 'Z' FROM {}), 'T', ' ')", text), Type::text(), time);
  return fmt::format("if({1}, {0}, toString(if(endsWith({0}, 'Z'), {2}, {3})))", text, local.lossy,
                     local.value, from_zone(local.value, time, zone));
}

std::string date_of_day(const std::string& day) {
  return fmt::format("toDate32(fromUnixTimestamp64Milli(toInt64({}) * 86400000, 'UTC'))", day);
}

}  // namespace dimsmith
