#pragma once

#include <memory>
#include <string>

#include "engine/engine.h"
#include "project/model.h"

namespace dimsmith::clickhouse {

/// A session of an engine on a ClickHouse server, whose tables are in the connection's database.
/// With a `cluster` of that server, materialize_by_key() runs on each of its nodes. `local` parses
/// files, and is not started until one needs it. A server that is down, too old or read-only fails
/// the first statement, and each later one.
///
/// The server holds no session: settings and definitions go with each statement. So run() knows
/// the defined names only in a SELECT, and takes no SET.
std::unique_ptr<Engine> open_remote_engine(const Connection& connection, const std::string& cluster,
                                           std::unique_ptr<Engine> local);

/// Stops the statements and drops the tables of all such engines, or gives up after some seconds.
/// For the end of the process: they are of no use afterwards.
void close_remote_engines() noexcept;

}  // namespace dimsmith::clickhouse
