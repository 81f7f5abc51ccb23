#pragma once

#include <string>
#include <vector>

#include "project/model.h"

namespace dimsmith::clickhouse {

struct ColumnDefault {
  std::string name;
  std::string expression;  ///< It may name the table's other columns.
};

using ColumnDefaults = std::vector<ColumnDefault>;

/// Those of a table's columns that have a DEFAULT.
ColumnDefaults column_defaults(const Connection& connection, const std::string& table);

}  // namespace dimsmith::clickhouse
