#pragma once

#include <string>
#include <vector>

#include "transform/bookmarks.h"
#include "transform/select.h"

namespace dimsmith {

/// What a batch of Debezium's events holds beside plain changes of rows.
struct StreamFacts {
  /// Those that are new, and those before them, which late events of other partitions must meet.
  std::vector<LogMoment> truncates;
  std::string new_truncate;  ///< Where one is, for a message; empty if none is new.
  /// The source's columns in which PostgreSQL left out a long value that did not change.
  Strings incomplete_columns;
};

/// The added columns that as_changes() needs.
inline const Strings kChangeColumns = {"_partition", "_offset", "_op", "_time", "_sequence"};

/// SQL for whether a value is Debezium's stand-in for one that did not change.
std::string is_unchanged_mark(const std::string& value);

/// Leaves only the events that change a row, and brings `bookmark` up to date with the others.
///
/// A snapshot's rows have the time at which they were read, but the log goes on from before that.
/// So a change that follows them in its partition is given no earlier a time than theirs.
StreamFacts as_changes(Engine& engine, Input& events, Bookmark& bookmark);

}  // namespace dimsmith
