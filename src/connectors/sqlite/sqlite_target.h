#pragma once

#include <memory>

#include "connectors/registry.h"

namespace dimsmith {

/// The embedded default. A file has one writer at a time, so one lock, on `FILE-lock`, covers all
/// of its tables. With Access::Read a missing file is an empty database, and is not made.
std::unique_ptr<Target> open_sqlite_target(const Connection& connection, Access access);

}  // namespace dimsmith
