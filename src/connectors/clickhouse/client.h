#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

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
  explicit Client(Connection connection) : connection_(std::move(connection)) {}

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

 private:
  Connection connection_;
};

}  // namespace dimsmith::clickhouse
