#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/files.h"
#include "project/model.h"

namespace dimsmith::clickhouse {

/// A row of a small result, by column name. NULL is empty.
using Record = std::map<std::string, std::string>;

/// A ClickHouse server's HTTP interface. A failure throws an Error that names the connection and
/// gives ClickHouse's reason, without a stack trace. Thread-safe.
class Client {
 public:
  explicit Client(Connection connection) : connection_(std::move(connection)) {}

  /// Runs one statement to its end, and gives all of its output.
  std::string run(const std::string& sql) const { return send(sql, nullptr); }
  /// The same, with the output appended to a file.
  void download(const std::string& sql, File& file) const { send(sql, &file); }
  std::vector<Record> records(const std::string& select) const;

 private:
  std::string send(const std::string& sql, File* download) const;

  Connection connection_;
};

}  // namespace dimsmith::clickhouse
