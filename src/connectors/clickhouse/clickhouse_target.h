#pragma once

#include <memory>

#include "connectors/target.h"

namespace dimsmith {

/// A commit is drafted in twins of its tables, and one EXCHANGE TABLES decides it. It takes no
/// upserts and no user's statements: plain tables have a writer of their own.
std::unique_ptr<Target> open_clickhouse_target(const Connection& connection, Access access);

}  // namespace dimsmith
