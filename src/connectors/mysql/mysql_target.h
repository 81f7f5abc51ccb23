#pragma once

#include <memory>

#include "connectors/registry.h"

namespace dimsmith {

/// Locks with GET_LOCK. DDL commits by itself in MySQL, so it runs before the transaction. A table
/// that must appear atomically is filled under another name, over several connections, and renamed.
std::unique_ptr<Target> open_mysql_target(const Connection& connection, Access access);

}  // namespace dimsmith
