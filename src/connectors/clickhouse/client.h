#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/error.h"
#include "connectors/http/client.h"
#include "project/model.h"

namespace dimsmith::clickhouse {

/// A row of a small result, by column name. NULL is empty.
using Record = std::map<std::string, std::string>;
/// ClickHouse's settings, and the other parameters of its HTTP interface.
using Settings = std::map<std::string, std::string>;
/// Among those, it says that the statement is a multipart form, with this boundary.
constexpr const char* kFormBoundary = "form-boundary";

/// A ClickHouse server's HTTP interface. A failure throws an Error that names the connection and
/// gives ClickHouse's reason, without a stack trace. Thread-safe.
class Client {
 public:
  /// With a prefix for their query ids, its statements may stay silent for as long as the server
  /// says that they are running. That takes a recent server.
  explicit Client(Connection connection, std::string id_prefix = {})
      : connection_(std::move(connection)), id_prefix_(std::move(id_prefix)) {}

  const Connection& connection() const { return connection_; }

  /// How messages name it.
  std::string label() const;

  /// Runs one statement to its end, and gives all of its output.
  std::string run(const std::string& sql, Settings settings = {}) const;
  std::vector<Record> records(const std::string& select) const;
  /// Begins a statement whose answer the caller reads and judges.
  std::unique_ptr<http::Exchange> start(std::string sql, const Settings& settings) const;
  /// Reads the rest of such an answer, and throws if it is a refusal.
  std::string finish(http::Exchange& exchange) const;
  /// Whether any user's query has that id. Asking needs no grant, but takes the id for a moment.
  bool is_running(const std::string& query_id) const;

 private:
  Connection connection_;
  std::string id_prefix_;
};

/// Whether a statement was refused because another one has its id.
bool is_already_running(const Error& error);

}  // namespace dimsmith::clickhouse
