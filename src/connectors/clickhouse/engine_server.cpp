#include "connectors/clickhouse/engine_server.h"

#include <algorithm>

#include "base/error.h"
#include "connectors/clickhouse/quick_scans.h"
#include "engine/settings.h"
#include "engine/sql.h"

namespace dimsmith::clickhouse {
namespace {

using Version = std::pair<int, int>;

/// Our SQL names a subquery's columns by position, which this is the first long-term release to do.
constexpr Version kOldest = {25, 3};
constexpr Version kFirstWithXxh3 = {26, 2};

/// An operator's settings that make a statement slower, or make it fail, but change no result; and
/// those that say which rows of a source there are.
constexpr const char* kLeftAlone =
    "^(max|min)_|^(log|os|http|memory|s3|azure)_|timeout|_threads|cache|profiler|^(readonly|"
    "allow_ddl|priority|workload|load_balancing|final|additional_table_filters|"
    "select_sequential_consistency|allow_introspection_functions)$";

const Settings kOnAServer = {
    {"enable_analyzer", "1"},
    {"use_query_cache", "0"},
    {"async_insert", "0"},
    {"insert_null_as_default", "0"},
    {"timeout_overflow_mode", "throw"},
    {"timeout_overflow_mode_leaf", "throw"},
    {"http_write_exception_in_output_format", "0"},
    // A staging table takes whatever type a SELECT gave.
    {"flatten_nested", "0"},
    {"allow_suspicious_low_cardinality_types", "1"},
    {"allow_suspicious_fixed_string_types", "1"},

};

}  // namespace

std::string hash_function_for(const std::string& version) {
  const Strings parts = split(version + ".", '.');
  const Version number = {parse_number<int>(parts.at(0)).value_or(0),
                          parse_number<int>(parts.at(1)).value_or(0)};
  if (number < kOldest) {
    fail("it is ClickHouse {}, and <engine> needs {}.{} or later", version, kOldest.first,
         kOldest.second);
  }
  return number < kFirstWithXxh3 ? "murmurHash3_128" : "xxh3_128";
}

EngineServer::EngineServer(Connection stated) : connection(std::move(stated)) {
  const Client client(connection);
  const auto ask = [&](const std::string& select, const Settings& under) {
    return sql::parse_tab_separated(client.run(select + " FORMAT TabSeparated", under));
  };
  const std::vector<TextRow> self = ask("SELECT version(), currentDatabase()", {});
  if (self.empty() || self[0].size() != 2) {
    fail("{}: the answer is not ClickHouse's; is this its HTTP port?", client.label());
  }
  hash_function =
      with_context(client.label(), [&] { return hash_function_for(self[0][0].value_or("")); });
  connection.database = self[0][1].value_or("");

  // One row, which no limit on results cuts. What `compatibility` changes goes when that does.
  settings = kOnAServer;
  settings.insert(kSqlSettings.begin(), kSqlSettings.end());
  settings.insert(kQuickScans.begin(), kQuickScans.end());
  const TextRow changed =
      ask(fmt::format("SELECT arrayStringConcat(groupArray(concat(name, '=', default)), '\\n'), "
                      "getSetting('readonly'), toString((serverUUID(), hostName(), tcpPort())) "
                      "FROM system.settings "
                      "WHERE changed AND NOT is_obsolete AND NOT match(name, {})",
                      sql::text(kLeftAlone)),
          {{"compatibility", ""}, {"limit", "0"}, {"offset", "0"}})
          .at(0);
  if (changed.at(1) != "0") fail("{}: the user of <engine> must not be read-only", client.label());
  identity = changed.at(2).value_or("");
  for (const std::string& setting : split(changed.at(0).value_or(""), '\n')) {
    const size_t equals = setting.find('=');
    if (equals != std::string::npos)
      settings.emplace(setting.substr(0, equals), setting.substr(equals + 1));
  }
}

std::vector<Connection> EngineServer::nodes_of(const std::string& cluster) const {
  const Client client(connection);
  const auto ask = [&](const std::string& select) {
    return sql::parse_tab_separated(client.run(select + " FORMAT TabSeparated", settings));
  };
  const std::vector<TextRow> listed =
      ask(fmt::format("SELECT host_name, port FROM system.clusters WHERE cluster = {} "
                      "ORDER BY shard_num, replica_num LIMIT 1 BY host_name, port",
                      sql::text(cluster)));
  if (listed.empty()) {
    const Strings known = spell_each(ask("SELECT DISTINCT cluster FROM system.clusters"),
                                     [](const TextRow& row) { return row.at(0).value_or(""); });
    fail("{} has no cluster {}{}", client.label(), show_value(cluster),
         did_you_mean(cluster, known));
  }
  // system.clusters has only the native ports. To this function each replica is a shard.
  const std::vector<TextRow> ports = with_context(fmt::format("cluster '{}'", cluster), [&] {
    return ask(fmt::format(
        "SELECT _shard_num, getServerPort('{}') FROM clusterAllReplicas({}, numbers(1)) "
        "SETTINGS skip_unavailable_shards = 1",
        connection.tls ? "https_port" : "http_port", sql::text(cluster)));
  });
  std::vector<Connection> nodes;
  for (const TextRow& listing : listed) {
    Connection& node = nodes.emplace_back(connection);
    node.host = listing.at(0).value_or("");
    const auto port = std::ranges::find_if(
        ports, [&](const TextRow& row) { return row.at(0) == std::to_string(nodes.size()); });
    if (port == ports.end()) {
      fail("the node {}:{} of cluster '{}' does not answer {}", node.host,
           listing.at(1).value_or(""), cluster, client.label());
    }
    node.port = parse_number<int>(port->at(1).value_or("")).value_or(0);
  }
  return nodes;
}

}  // namespace dimsmith::clickhouse
