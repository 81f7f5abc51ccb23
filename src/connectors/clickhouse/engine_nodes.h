#pragma once

#include <atomic>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/clickhouse/engine_server.h"
#include "connectors/clickhouse/staging_area.h"

namespace dimsmith::clickhouse {

/// The servers that the sessions of one remote engine share. It connects on a thread of its own,
/// and what goes wrong there is thrown by each call that needs them. Thread-safe.
class EngineNodes {
 public:
  struct Node {
    EngineServer server;
    std::shared_ptr<StagingArea> staging;
  };

  static std::shared_ptr<EngineNodes> open(const Connection& connection, std::string cluster);
  /// Closes each staging area, or gives up after some seconds.
  static void close_all() noexcept;

  const std::string& account() const { return account_; }
  const std::string& cluster() const { return cluster_; }
  /// The connection's own server.
  const Node& first() const { return nodes_.get().front(); }
  /// Those of the cluster, of which first() may be one. None without a cluster.
  std::vector<Node> of_cluster() const;
  /// For a new table, or for one on each node.
  uint64_t next_number() { return next_number_++; }

 private:
  std::string account_;
  std::string cluster_;
  std::shared_future<std::vector<Node>> nodes_;
  std::atomic<uint64_t> next_number_ = 1;
};

}  // namespace dimsmith::clickhouse
