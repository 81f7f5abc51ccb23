#pragma once

#include <memory>

#include "connectors/database.h"
#include "project/model.h"

namespace dimsmith {

/// Any system that has a driver for unixODBC. It takes no insert().
std::unique_ptr<Database> open_odbc_source(const Connection& connection);

}  // namespace dimsmith
