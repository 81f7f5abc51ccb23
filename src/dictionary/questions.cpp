#include "dictionary/questions.h"

#include <algorithm>
#include <limits>

#include <fmt/core.h>

#include "engine/sql.h"

namespace dimsmith {
namespace {

/// The points that a type holds, counted in its own steps.
struct Points {
  int64_t lowest;
  int64_t highest;
  int64_t step = 1;  ///< Of a date-time, in microseconds.
};

Points points_of(const Type& type, const Capabilities& server) {
  constexpr Micros kEarliest = midnight(1900, 1, 1);
  constexpr Micros kLatest = midnight(2300, 1, 1) - 1;
  if (type.kind == Kind::Date) {
    if (type.bits > 16) return {kEarliest / kDay, kLatest / kDay};
    return {1, server.modern_types ? std::numeric_limits<uint16_t>::max()
                                   : midnight(2105, 12, 31) / kDay};
  }
  if (type.kind == Kind::DateTime) {
    if (type.bits == 32) return {0, std::numeric_limits<uint32_t>::max(), kSecond};
    int64_t step = kSecond;
    for (int digit = 0; digit < std::min(type.scale, 6); ++digit) step /= 10;
    // Nanoseconds end sooner.
    return {kEarliest / step, (type.scale > 8 ? midnight(2262, 1, 1) : kLatest) / step, step};
  }
  const auto highest =
      static_cast<int64_t>(~uint64_t{0} >> std::max(1, 64 - type.bits + (type.is_signed ? 1 : 0)));
  return {type.is_signed ? -highest - 1 : 0, highest};
}

/// A bound of ours in those steps, rounded into its range.
std::string steps_of(const Column& bound, const Points& points, bool is_start) {
  const std::string name = sql::name(bound.name);
  if (bound.type.kind != Kind::DateTime) return fmt::format("toInt64({})", name);
  // Integer division rounds down only above zero.
  return fmt::format(
      "(intDiv(toUnixTimestamp64Micro(toDateTime64({}, 6, 'UTC')) - ({}), {}) + ({}))", name,
      midnight(1900, 1, 1) - (is_start ? points.step - 1 : 0), points.step,
      midnight(1900, 1, 1) / points.step);
}

std::string point_of(const std::string& steps, const Type& type, const Points& points) {
  if (type.kind == Kind::Date)
    return sql::cast(fmt::format("addDays(toDate32('1970-01-01'), {})", steps), type);
  if (type.kind != Kind::DateTime) return sql::cast(steps, type);
  return sql::cast(fmt::format("fromUnixTimestamp64Micro({} * {}, 'UTC')", steps, points.step),
                   type);
}

Strings numbered(const char* letter, size_t count) {
  Strings names;
  while (names.size() < count) names.push_back(letter + std::to_string(names.size()));
  return names;
}

std::string unlikely_value(const Type& type) {
  if (type.kind == Kind::String) return "'dimsmith has no such key'";
  if (type.kind == Kind::Integer) return sql::cast("18446744073709551557", type);
  return fmt::format("defaultValueOfTypeName({})", sql::text(type.name));
}

}  // namespace

std::string questions_on_rows(const Draft& draft, const std::optional<Type>& point,
                              const Capabilities& server) {
  const Strings keys = numbered("k", draft.definition.key.size());
  const Strings values = numbered("v", draft.definition.attributes.size());
  Strings names = keys;
  if (point) names.insert(names.end(), {"first", "last"});
  names.insert(names.end(), values.begin(), values.end());
  const std::string rows = sql::subquery(sql::renamed(draft.select, names));
  const std::string answers = values.empty() ? "" : ", " + join(values);
  if (!point)
    return fmt::format("SELECT {}, toUInt8(1) AS present{} FROM {}", join(keys), answers, rows);

  const Points points = points_of(*point, server);
  const std::string lowest = fmt::format("toInt64('{}')", points.lowest);
  const std::string highest = fmt::format("toInt64('{}')", points.highest);
  const Type& bound = draft.columns.at(keys.size()).type;
  const std::string spans = fmt::format(
      "SELECT *, greatest({}, {}) AS low, least({}, {}) AS high FROM {} WHERE low <= high",
      steps_of({"first", bound}, points, true), lowest, steps_of({"last", bound}, points, false),
      highest, rows);
  const std::string neighbours = fmt::format(
      "SELECT *, lagInFrame(toNullable(high)) OVER w AS earlier, leadInFrame(toNullable(low)) OVER "
      "w AS later "
      "FROM ({}) WINDOW w AS (PARTITION BY {} ORDER BY low ROWS BETWEEN 1 PRECEDING AND 1 "
      "FOLLOWING)",
      spans, join(keys));
  return fmt::format(
      "SELECT {0}, {1} AS point, toUInt8(asked.2) AS present{2} FROM ({3}) ARRAY JOIN "
      "arrayFilter(p -> p.3, ["
      "(low, 1, 1), (high, 1, high > low), (low - 1, 0, low > {4} AND ifNull(earlier < low - 2, "
      "1)), "
      "(high + 1, 0, high < {5} AND ifNull(later > high + 1, 1))]) AS asked",
      join(keys), point_of("asked.1", *point, points), answers, neighbours, lowest, highest);
}

std::string question_on_defaults(const Draft& draft, const std::optional<Type>& point) {
  const Definition& definition = draft.definition;
  Strings items;
  for (size_t i = 0; i < definition.key.size(); ++i)
    items.push_back(fmt::format("{} AS k{}", unlikely_value(draft.columns[i].type), i));
  if (point) items.push_back(point_of("toInt64(1)", *point, {}) + " AS point");
  items.emplace_back("toUInt8(0) AS present");
  const size_t first = draft.columns.size() - definition.attributes.size();
  for (size_t i = first; i < draft.columns.size(); ++i) {
    const Type& type = draft.columns[i].type;
    const std::string stated = definition.traits_of(draft.columns[i]).default_value;
    items.push_back(fmt::format(
        "{} AS v{}",
        stated.empty() ? fmt::format("defaultValueOfTypeName({})", sql::text(type.sql()))
                       : sql::cast(sql::text(stated), type),
        i - first));
  }
  return "SELECT " + join(items);
}

}  // namespace dimsmith
