#pragma once

#include <string>
#include <vector>

#include "project/sql_text.h"

namespace dimsmith {

/// Another tool's session with a database.
struct ForeignSession {
  std::string scheme;
  std::string zone;  ///< The connection's `timezone`.
};

/// The statement, with NOW() and its kin showing the clock of that session, where ours is in UTC.
/// Where that would take a column's type to get right, it throws an Error that ends in `advice`.
std::vector<SqlToken> with_local_clock(const std::vector<SqlToken>& select,
                                       const ForeignSession& session, std::string_view advice);

}  // namespace dimsmith
