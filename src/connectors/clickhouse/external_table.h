#pragma once

#include <string>

#include "connectors/clickhouse/clickhouse_database.h"

namespace dimsmith::clickhouse {

/// A table that comes with a request, and goes with it.
struct ExternalTable {
  std::string name;
  Schema columns;
  std::string blocks;  ///< In the Native format, with the columns' names.
  /// Its columns' names need no quotes, which an old server would take for a part of them.
  bool has_plain_names = false;
};

/// Runs a SELECT that may read that table.
Answer answer_with(const ClickHouseDatabase& database, const std::string& select,
                   const ExternalTable& table, const std::string& format);

}  // namespace dimsmith::clickhouse
