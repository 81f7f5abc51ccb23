#pragma once

#include <memory>

#include "connectors/database.h"
#include "project/model.h"

namespace dimsmith {

/// Its columns keep their own types, plain or not. It has no snapshots: each read is on its own.
std::unique_ptr<Database> open_clickhouse_source(const Connection& connection);

}  // namespace dimsmith
