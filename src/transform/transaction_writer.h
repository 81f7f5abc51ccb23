#pragma once

#include <memory>

#include "connectors/registry.h"
#include "engine/engine.h"

namespace dimsmith {

/// A writer for any database that is a Target: each write is one change set. Receipts are rows of
/// `dimsmith_loads`, and an empty `sender` leaves none. `table` must outlive it.
std::unique_ptr<TableWriter> open_transaction_writer(Engine& engine, const Connection& connection,
                                                     const PlainTable& table,
                                                     const std::string& sender, Access access);

}  // namespace dimsmith
