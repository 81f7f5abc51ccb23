#include "support/clickhouse_cluster.h"

#include <fmt/core.h>

#include "base/digest.h"
#include "support/test_database.h"

namespace dimsmith::test {

ClickHouseCluster& ClickHouseCluster::shared() {
  static ClickHouseCluster cluster;
  return cluster;
}

ClickHouseCluster::ClickHouseCluster() {
  const std::array ports = {free_port(), free_port()};
  const Strings replicas = spell_each(ports, [](int port) {
    return fmt::format("<replica><host>127.0.0.1</host><port>{}</port></replica>", port);
  });
  const std::string clusters = fmt::format(
      "<two><shard>{0}</shard><shard>{1}</shard></two>"
      "<mirror><shard><internal_replication>true</internal_replication>{1}{0}</shard></mirror>",
      replicas[0], replicas[1]);
  for (size_t i = 0; i < nodes_.size(); ++i)
    nodes_.at(i) = std::make_unique<ClickHouseServer>(ports.at(i), clusters);
}

Connection ClickHouseCluster::new_database() const {
  Connection connection = node(0).connection();
  connection.user = "odd";
  connection.database = "t" + random_hex(4);
  for (const auto& each : nodes_) each->query("CREATE DATABASE " + connection.database);
  return connection;
}

int ClickHouseCluster::staging_tables(const Connection& connection) const {
  int count = 0;
  for (const auto& each : nodes_) {
    count += std::stoi(each->query(fmt::format(
        "SELECT count() FROM system.tables WHERE database = '{}' AND name LIKE 'dimsmith_stage%'",
        connection.database)));
  }
  return count;
}

std::string engine_xml(const Connection& connection, const std::string& cluster,
                       const std::string& attributes) {
  return TestDatabase::xml(connection, "engine", attributes) +
         fmt::format(R"(<engine connection="engine"{}/>)",
                     cluster.empty() ? "" : fmt::format(R"( cluster="{}")", cluster));
}

}  // namespace dimsmith::test
