#pragma once

#include <string>
#include <vector>

#include "connectors/clickhouse/client.h"

namespace dimsmith::clickhouse {

/// What the engine must know of a server. Making one asks it, and refuses one that is too old.
struct EngineServer {
  explicit EngineServer(Connection stated);

  Connection connection;  ///< It names its database.
  std::string identity;   ///< The same under each of its addresses.
  std::string hash_function;
  /// Those under which SQL means what it does in the embedded engine, whatever the user's profile
  /// says. The profile's limits on time, memory and threads stay.
  Settings settings;

  /// Each replica of each shard of that cluster, over HTTP, with this connection's login. Throws
  /// if one of them does not answer.
  std::vector<Connection> nodes_of(const std::string& cluster) const;
};

/// The hash function for a server of that version. Throws if it is too old to be the engine.
std::string hash_function_for(const std::string& version);

}  // namespace dimsmith::clickhouse
