#pragma once

#include <functional>
#include <memory>
#include <string>

#include "connectors/clickhouse/clickhouse_database.h"
#include "connectors/clickhouse/server_table.h"

namespace dimsmith::clickhouse {

/// Reads what a Filter picks, in plain types. It writes nothing, so a read-only user can.
struct FilteredRows {
  std::shared_ptr<const ClickHouseDatabase> database;
  ServerTable table;  ///< For its columns.
  std::string from;   ///< Where its rows are, with their database.

  /// A ServerRows, unless the filter's keys have to be sent.
  RowStreamPtr read(const Schema& columns, const Filter& filter) const;
  Checksum checksum(const Schema& columns, const Filter& filter) const;

 private:
  RowStreamPtr select(const Schema& result, const Filter& filter,
                      const std::function<std::string(const std::string& where)>& sql) const;
};

}  // namespace dimsmith::clickhouse
