#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "data/schema.h"

namespace dimsmith {

/// Where a SELECT's columns come from, read from the engine's EXPLAIN QUERY TREE. The engine has
/// one String type, so this is how VARCHAR(100) and BLOB get from a source to a new table.
struct Lineage {
  /// The source column's type, if the result column is that column as it is.
  std::optional<Type> source_type;
  /// Its name in the table or subquery that it was taken from, if it is no expression.
  std::string column_name;
  /// Whether it is, or is picked or cut from, a binary column.
  bool binary = false;
  /// The source whose column it is, if that column is used for nothing else.
  std::string carrier;
};

struct Tracing {
  /// One for each column of the SELECT; fewer if the text has a shape that we do not know.
  std::vector<Lineage> columns;
  /// Whether it only joins, filters and computes row by row, so that a few of its rows cost much
  /// less than all.
  bool only_joins = false;
};

Tracing trace_columns(const Strings& query_tree, const std::map<std::string, Schema>& sources);

}  // namespace dimsmith
