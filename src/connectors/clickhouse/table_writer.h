#pragma once

#include <memory>

#include "connectors/registry.h"

namespace dimsmith::clickhouse {

/// It fills a helper table, and then swaps that with the table or moves its rows there. `table`
/// must outlive it.
std::unique_ptr<TableWriter> open_writer(const Connection& connection, const PlainTable& table,
                                         const std::string& sender, Access access);

}  // namespace dimsmith::clickhouse
