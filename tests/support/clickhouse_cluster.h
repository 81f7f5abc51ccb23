#pragma once

#include <array>
#include <memory>
#include <string>

#include "support/clickhouse_server.h"

namespace dimsmith::test {

/// Two real ClickHouse 26.7 servers with no Keeper. They are the shards of the cluster `two`, and
/// the replicas of the one shard of `mirror`. Their zone is not UTC, and the user `odd` has a
/// profile under which SQL means other things.
class ClickHouseCluster {
 public:
  /// It starts on first use.
  static ClickHouseCluster& shared();

  ClickHouseServer& node(size_t number) const { return *nodes_.at(number); }
  /// As `odd`, to the first node, in a new database that both nodes have.
  Connection new_database() const;
  /// How many staging tables that database has on both nodes together.
  int staging_tables(const Connection& connection) const;

 private:
  ClickHouseCluster();

  std::array<std::unique_ptr<ClickHouseServer>, 2> nodes_;
};

/// The `<connection>`, named `engine`, and the `<engine>` of a project.
std::string engine_xml(const Connection& connection, const std::string& cluster = {},
                       const std::string& attributes = {});

}  // namespace dimsmith::test
