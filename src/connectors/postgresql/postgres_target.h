#pragma once

#include <memory>

#include "connectors/registry.h"

namespace dimsmith {

/// Locks with advisory locks. DDL is part of the load's transaction, and a new table gets its
/// indexes after its rows.
std::unique_ptr<Target> open_postgres_target(const Connection& connection, Access access);

}  // namespace dimsmith
