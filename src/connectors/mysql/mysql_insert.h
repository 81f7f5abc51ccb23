#pragma once

#include <string>

#include "base/time.h"
#include "data/row_stream.h"

namespace sql {
class Connection;
}  // namespace sql

namespace dimsmith {

/// Sends rows through prepared statements of many rows each, after `head`, which is
/// "INSERT INTO t (a, b)". That is nearly as fast as LOAD DATA, which most servers turn off, and
/// half again as fast as rows in SQL text. Throws the driver's exceptions.
void mysql_insert(::sql::Connection& connection, const std::string& head, RowStream& rows,
                  const Zone& zone);

}  // namespace dimsmith
