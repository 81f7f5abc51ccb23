#pragma once

#include <string>

#include "data/row_stream.h"
#include "project/model.h"

namespace dimsmith {

/// Adds rows to a table by LOAD DATA LOCAL, on a connection of its own. `table` and `columns` are
/// quoted. After a failure some rows may be there, so this is only for a table that is built aside.
/// Gives false, and takes no row, if the server does not allow it.
///
/// It uses the client library beneath Connector/C++, because only there can we answer the server's
/// request for a file from memory. Connector/C++ would send whichever local file the server names.
bool mysql_load_data(const Connection& connection, const std::string& table,
                     const std::string& columns, RowStream& rows, const Zone& zone);

}  // namespace dimsmith
