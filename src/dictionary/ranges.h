#pragma once

#include <string>

#include "data/schema.h"
#include "dictionary/capabilities.h"

/// ClickHouse's ranges include their end, and are not to be trusted with NULL. So a range is first
/// made two Int64s, its first and its last point, and then cut to what a server's types hold.
namespace dimsmith {

enum class RangeUnit { Number, Day, Microsecond };

struct RangeSql {
  std::string first;
  std::string last;
  RangeUnit unit;
};

/// Always in microseconds.
RangeSql range_of_versions(const Column& start, const Column& end);
/// NULL is no bound. Throws an Error unless both are integers, or dates or date-times.
RangeSql range_of_columns(const Column& start, const Column& end, bool end_inclusive);

/// Two columns that hold a RangeSql.
struct RangeColumns {
  std::string first;
  std::string last;
  RangeUnit unit;
};

/// An aggregate over a key's rows.
std::string ranges_overlap(const RangeColumns& range);

struct PublishedRange {
  Type type;
  std::string first;
  std::string last;
  std::string has_points;  ///< False for a row that no lookup on that server could find.
};

PublishedRange publish_range(const RangeColumns& range, const Capabilities& server);

}  // namespace dimsmith
