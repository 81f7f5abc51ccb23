#include "connectors/clickhouse/engine_nodes.h"

#include "base/digest.h"
#include "base/error.h"
#include "base/log.h"

namespace dimsmith::clickhouse {
namespace {

using Node = EngineNodes::Node;

std::mutex opened_mutex;
std::vector<std::weak_ptr<EngineNodes>> opened;

std::vector<Node> connect(const Connection& connection, const std::string& cluster) {
  const std::string run = random_hex(8);
  const EngineServer first(connection);
  const std::vector<Connection> listed =
      cluster.empty() ? std::vector<Connection>() : first.nodes_of(cluster);
  std::vector<Node> nodes = {{first, std::make_shared<StagingArea>(first.connection, run)}};
  Strings identities;
  for (const Connection& node : listed) {
    const EngineServer server = with_context(fmt::format("a node of cluster '{}'", cluster),
                                             [&] { return EngineServer(node); });
    if (has(identities, server.identity))
      fail("cluster '{}' lists one server twice, once as {}", cluster, node.host);
    identities.push_back(server.identity);
    nodes.push_back({server, server.identity == first.identity
                                 ? nodes.front().staging
                                 : std::make_shared<StagingArea>(server.connection, run)});
  }
  return nodes;
}

}  // namespace

std::shared_ptr<EngineNodes> EngineNodes::open(const Connection& connection, std::string cluster) {
  auto nodes = std::make_shared<EngineNodes>();
  nodes->account_ = connection.account();
  nodes->cluster_ = std::move(cluster);
  nodes->nodes_ = std::async(std::launch::async, connect, connection, nodes->cluster_);
  const std::lock_guard lock(opened_mutex);
  opened.push_back(nodes);
  return nodes;
}

std::vector<Node> EngineNodes::of_cluster() const {
  return {nodes_.get().begin() + 1, nodes_.get().end()};
}

void EngineNodes::close_all() noexcept {
  const std::lock_guard lock(opened_mutex);
  for (const std::weak_ptr<EngineNodes>& each : std::exchange(opened, {})) {
    const std::shared_ptr<EngineNodes> nodes = each.lock();
    if (!nodes) continue;
    // If they are not connected yet, there is no table.
    if (nodes->nodes_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) continue;
    std::packaged_task<void()> closing([nodes] {
      std::vector<std::jthread> threads;
      for (const Node& node : nodes->nodes_.get())
        threads.emplace_back([&node] { node.staging->close(); });
    });
    const std::future<void> closed = closing.get_future();
    std::thread(std::move(closing)).detach();
    if (closed.wait_for(std::chrono::seconds(15)) != std::future_status::ready)
      log::warn("the engine's server is slow to drop the staging tables; the next run will");
  }
}

}  // namespace dimsmith::clickhouse
