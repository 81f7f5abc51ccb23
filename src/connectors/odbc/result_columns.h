#pragma once

#include <vector>

#include "connectors/odbc/session.h"
#include "data/schema.h"

namespace dimsmith::odbc {

struct ResultColumn {
  Column column;          ///< Nullable, whatever the driver says.
  std::string type_name;  ///< The system's own, in lower case.
  bool is_never_null = false;
  /// Characters or bytes that a String is expected to have at most; 0 if there is no telling.
  size_t size = 0;
};

/// Of a statement that is prepared or has run. Empty if it gives no rows.
std::vector<ResultColumn> result_columns(const Session& session, const Handle& statement);

}  // namespace dimsmith::odbc
