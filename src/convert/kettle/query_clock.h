#pragma once

#include <vector>

#include "convert/kettle/connections.h"
#include "project/sql_text.h"

namespace dimsmith::kettle {

/// The SELECT, with NOW() and its kin showing the clock of Kettle's session, where ours is in UTC.
/// Throws where that would take a column's type to get right.
std::vector<SqlToken> with_local_clock(const std::vector<SqlToken>& select, const Link& link);

}  // namespace dimsmith::kettle
