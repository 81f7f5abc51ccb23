#pragma once

#include "connectors/odbc/session.h"
#include "data/row_stream.h"

namespace dimsmith::odbc {

/// The rows of a statement that has run, as `columns`, which may be fewer than it has. They are
/// fetched in blocks, unless a value may be long and the driver gives those only row by row.
RowStreamPtr fetched_rows(const Session& session, Handle statement, const Schema& columns,
                          const Zone& zone);

}  // namespace dimsmith::odbc
