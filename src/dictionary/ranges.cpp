#include "dictionary/ranges.h"

#include <limits>

#include "base/error.h"
#include "engine/sql.h"

namespace dimsmith {
namespace {

/// For no bound.
constexpr int64_t kLowest = std::numeric_limits<int64_t>::min();
constexpr int64_t kHighest = std::numeric_limits<int64_t>::max();

constexpr Micros kEarliest = midnight(1900, 1, 1);
constexpr Micros kLatest = midnight(2300, 1, 1) - 1;

std::string constant(int64_t value) { return fmt::format("toInt64('{}')", value); }

std::string count_in(RangeUnit unit, const Column& column) {
  const std::string name = sql::name(column.name);
  if (unit == RangeUnit::Number) return fmt::format("accurateCast({}, 'Nullable(Int64)')", name);
  if (column.type.kind == Kind::Date) {
    return fmt::format("(toInt64({}) * {})", name, constant(unit == RangeUnit::Day ? 1 : kDay));
  }
  return fmt::format("toUnixTimestamp64Micro(toDateTime64({}, 6, 'UTC'))", name);
}

/// The distance between two values of the type.
int64_t step_in(RangeUnit unit, const Type& type) {
  if (unit != RangeUnit::Microsecond) return 1;
  int64_t step = type.kind == Kind::Date ? kDay : kSecond;
  for (int digit = 0; digit < std::min(type.scale, 6); ++digit) step /= 10;
  return step;
}

RangeSql range_in(RangeUnit unit, const Column& start, const Column& end, int64_t past_end) {
  return {fmt::format("ifNull({}, {})", count_in(unit, start), constant(kLowest)),
          fmt::format("ifNull({} + {}, {})", count_in(unit, end), constant(past_end),
                      constant(kHighest)),
          unit};
}

/// The points that a type holds, counted in its own steps.
struct Scale {
  Type type;
  int64_t step;
  int64_t lowest;
  int64_t highest;
};

Scale scale_of(RangeUnit unit, const Capabilities& server) {
  if (unit == RangeUnit::Number) return {Type::integer(64), 1, kLowest, kHighest};
  if (unit == RangeUnit::Day) {
    if (server.modern_types) return {Type::date(), 1, kEarliest / kDay, kLatest / kDay};
    // An old server takes day 0 for no bound, even as an end.
    return {Type::parse("Date"), 1, 1, midnight(2105, 12, 31) / kDay};
  }
  if (server.modern_types) return {Type::date_time(6), 1, kEarliest, kLatest};
  return {Type::parse("DateTime"), kSecond, 0, std::numeric_limits<uint32_t>::max()};
}

}  // namespace

RangeSql range_of_versions(const Column& start, const Column& end) {
  return range_in(RangeUnit::Microsecond, start, end, -1);
}

RangeSql range_of_columns(const Column& start, const Column& end, bool end_inclusive) {
  const auto both = [&](Kind kind) { return start.type.kind == kind && end.type.kind == kind; };
  if (!both(Kind::Integer) && !(start.type.is_time() && end.type.is_time())) {
    fail("a range is two integers, dates or date-times, but '{}' is {} and '{}' is {}", start.name,
         start.type.name, end.name, end.type.name);
  }
  const RangeUnit unit = both(Kind::Integer) ? RangeUnit::Number
                         : both(Kind::Date)  ? RangeUnit::Day
                                             : RangeUnit::Microsecond;
  return range_in(unit, start, end, end_inclusive ? step_in(unit, end.type) - 1 : -1);
}

std::string ranges_overlap(const RangeColumns& range) {
  const std::string sorted = fmt::format("arraySort(groupArrayIf(({0}, {1}), {0} <= {1}))",
                                         sql::name(range.first), sql::name(range.last));
  return fmt::format("arrayExists((_a, _b) -> _b.1 <= _a.2, arrayPopBack({0}), arrayPopFront({0}))",
                     sorted);
}

PublishedRange publish_range(const RangeColumns& range, const Capabilities& server) {
  const Scale scale = scale_of(range.unit, server);
  // Cutting comes before rounding, which so meets neither an overflow nor a negative number.
  const std::string first =
      fmt::format("greatest({}, {})", sql::name(range.first), constant(scale.lowest * scale.step));
  const std::string last =
      fmt::format("least({}, {})", sql::name(range.last), constant(scale.highest * scale.step));
  const auto steps = [&](const std::string& point, int64_t round_up) {
    return scale.step == 1 ? point
                           : fmt::format("intDiv({} + {}, {})", point, round_up, scale.step);
  };
  const auto typed = [&](const std::string& point) {
    if (scale.type.scale > 0) return fmt::format("fromUnixTimestamp64Micro({}, 'UTC')", point);
    if (scale.type.kind != Kind::Date) return sql::cast(point, scale.type);
    return sql::cast(fmt::format("addDays(toDate32('1970-01-01'), {})", point), scale.type);
  };
  const std::string first_step = steps(first, scale.step - 1);
  return {scale.type, typed(first_step), typed(steps(last, 0)),
          fmt::format("{} <= {} AND {} <= {}", first, last, first_step, steps(last, 0))};
}

}  // namespace dimsmith
