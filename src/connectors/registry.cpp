#include "connectors/registry.h"

#include <array>

#include "base/error.h"
#include "connectors/clickhouse/clickhouse_database.h"
#include "connectors/clickhouse/clickhouse_target.h"
#include "connectors/clickhouse/table_writer.h"
#include "connectors/kafka/client.h"
#include "connectors/kafka/schema_registry.h"
#include "connectors/mysql/mysql_database.h"
#include "connectors/mysql/mysql_target.h"
#include "connectors/odbc/odbc_database.h"
#include "connectors/postgresql/postgres_database.h"
#include "connectors/postgresql/postgres_target.h"
#include "connectors/sqlite/sqlite_database.h"
#include "connectors/sqlite/sqlite_target.h"

namespace dimsmith {
namespace {

struct Connector {
  std::string_view scheme;
  std::unique_ptr<Database> (*open_source)(const Connection&);
  std::unique_ptr<Target> (*open_target)(const Connection&, Access);
};

constexpr std::array kConnectors = {
    Connector{"clickhouse", open_clickhouse_source, open_clickhouse_target},
    Connector{"mysql", open_mysql_source, open_mysql_target},
    Connector{"odbc", open_odbc_source, nullptr},
    Connector{"postgresql", open_postgres_source, open_postgres_target},
    Connector{"sqlite", open_sqlite_source, open_sqlite_target},
};

template <typename Open>
Open opener_for(const Connection& connection, Open Connector::*open, std::string_view part) {
  for (const Connector& connector : kConnectors) {
    if (connector.scheme == connection.scheme && connector.*open != nullptr) return connector.*open;
  }
  if (connection.scheme == "kafka")
    fail_usage("{}: a kafka connection has only topics to read", connection.origin);
  fail_usage("{}: {} {} connection cannot be a {}", connection.origin,
             connection.scheme == "odbc" ? "an" : "a", connection.scheme, part);
}

}  // namespace

std::unique_ptr<Database> open_source(const Connection& connection) {
  return opener_for(connection, &Connector::open_source, "source")(connection);
}

std::unique_ptr<Target> open_target(const Connection& connection, Access access) {
  return opener_for(connection, &Connector::open_target, "target of this kind")(connection, access);
}

std::unique_ptr<TableWriter> open_table_writer(const Connection& connection,
                                               const PlainTable& table, const std::string& sender,
                                               Access access) {
  if (!connection.scheme.starts_with("clickhouse")) return nullptr;
  return clickhouse::open_writer(connection, table, sender, access);
}

std::string version_of(const Connection& connection, const std::string& topic) {
  if (connection.scheme != "kafka") return open_source(connection)->version();
  const size_t brokers = kafka::Client(connection).overview(topic).brokers;
  kafka::require_registry(connection);
  return fmt::format("Kafka with {}", count_of(brokers, "broker"));
}

std::string label_of(const Connection& connection) {
  if (connection.origin.empty()) return connection.name;
  // A connection string may hold secrets of the driver's own.
  if (connection.scheme == "odbc") return fmt::format("connection '{}' (ODBC)", connection.name);
  const std::string place = connection.host.empty()
                                ? connection.database
                                : fmt::format("{}:{}", connection.host, connection.port);
  return fmt::format("connection '{}' ({})", connection.name, place);
}

}  // namespace dimsmith
