#pragma once

#include <string>

#include "connectors/clickhouse/server_table.h"

/// A target deals in plain types, and an existing table may have any. These go between the two.
namespace dimsmith::clickhouse {

/// A ServerTable's column as a Target shows it, and back.
StoredColumn as_plain(StoredColumn column);
StoredColumn as_declared(const StoredColumn& plain);

/// Throws if the table has none of that name.
const StoredColumn& column_of(const ServerTable& table, const std::string& name);

/// SQL that gives `value` in the type `to`, and that fails, naming `column`, rather than change it.
std::string exactly_as(const std::string& value, const Type& from, const Type& to,
                       const StoredColumn& column);

/// SQL for a condition on a column whose type is `stored`.
std::string condition_sql(const Condition& condition, const Type& stored);
/// SQL for a filter's conditions, and for being among the rows of `select`, which has the columns
/// `among`, unless there are none. It may be NULL.
std::string filter_sql(const ServerTable& table, const Filter& filter, const Schema& among = {},
                       const std::string& select = {});

}  // namespace dimsmith::clickhouse
