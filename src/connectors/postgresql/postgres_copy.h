#pragma once

#include "base/time.h"
#include "connectors/postgresql/postgres_session.h"

/// Rows in the text format of COPY. Both functions follow the statement that starts one.
namespace dimsmith {

RowStreamPtr receive_copy(PostgresSession& session, const Schema& columns, const Zone& zone);
/// `arrays` says which columns go into an array, so that their JSON must become PostgreSQL's text.
void send_copy(PostgresSession& session, RowStream& rows, const Zone& zone,
               const std::vector<bool>& arrays);

}  // namespace dimsmith
