#pragma once

#include <string>

#include "connectors/odbc/session.h"
#include "data/row_stream.h"

namespace dimsmith::odbc {

/// Streams a SELECT from PostgreSQL. Left to itself, its driver holds all rows in memory or, with
/// its own cursors, crashes when the connection is cut; and it turns `infinity` into a day in 9999.
RowStreamPtr postgres_cursor_rows(const Session& session, const std::string& select,
                                  const Schema& columns, const Zone& zone);

}  // namespace dimsmith::odbc
