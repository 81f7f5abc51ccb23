#pragma once

#include "connectors/target.h"

namespace sql {
class ResultSetMetaData;
}  // namespace sql

namespace dimsmith {

/// The plain type of a result's column, counted from 1.
Type mysql_result_type(::sql::ResultSetMetaData& result, unsigned column);

/// MySQL columns for these, which together stay under its limit on the size of a row.
StoredColumns mysql_columns_for(const Schema& columns);

/// Fills in what `column.declared`, a type as SHOW COLUMNS spells it, says about its limits.
void set_mysql_limits(StoredColumn& column);

}  // namespace dimsmith
