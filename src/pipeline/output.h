#pragma once

#include <string>

#include "pipeline/workspace.h"
#include "transform/row_sql.h"

namespace dimsmith {

/// A dimension as a load would leave it.
struct PlannedTable {
  Layout layout;
  StoredRows versions;
};

enum class Versions { Open, All };

/// A transform's rows, as dictionaries and later transforms get them.
struct Output {
  Table table;
  /// A SELECT over `table` that gives `schema`.
  std::string select;
  /// Each column has the type that the transform's SELECT gave it, or a wider one if it ever had
  /// that. It is Nullable only if it was there, or if one of these rows holds NULL.
  Schema schema;
  Strings key;       ///< A dimension's natural key; otherwise empty.
  int64_t load = 0;  ///< A stored dimension's newest record; otherwise 0.
};

/// For a dimension: its loaded columns as the target table holds them, without the unknown row; no
/// source is read. Versions::All puts tk, version, start and end first, under their names, and
/// never NULL. For a <table>: its rows as they are stored. For a transform without a target: its
/// result, which is computed now unless it has been.
Output read_output(Workspace& workspace, const Transform& transform, Versions versions);

}  // namespace dimsmith
