#pragma once

#include <memory>
#include <vector>

#include "connectors/database.h"
#include "project/model.h"

namespace sql {
class Connection;
}  // namespace sql

namespace dimsmith {

/// MySQL and MariaDB, through Connector/C++. The session's time zone is UTC.
class MysqlDatabase : public Database {
 public:
  explicit MysqlDatabase(Connection settings);
  MysqlDatabase(const MysqlDatabase&) = delete;
  MysqlDatabase& operator=(const MysqlDatabase&) = delete;
  ~MysqlDatabase() override;

  std::string name(std::string_view identifier) const override { return enclose(identifier, '`'); }
  std::string text(std::string_view value) const override;

  uint64_t execute(const std::string& sql) override;
  void begin_snapshot() override;
  std::vector<std::unique_ptr<Database>> begin_shared_snapshot(size_t count,
                                                               const Strings& relations) override;
  StatementResult run(const std::string& statement, const Zone& zone) override;
  std::string version() override;
  Strings databases() override;
  std::vector<ListedTable> tables() override;
  Strings primary_key(const std::string& table) override;
  Schema describe(const std::string& from) override;
  RowStreamPtr read(const Schema& columns, const std::string& from, const Zone& zone) override;
  Strings exact_values(const Schema& columns, const std::string& from) override;
  void insert(const std::string& table, RowStream& rows, const Zone& zone) override;

  std::string row_hash(const Schema& columns) const override;

  /// A small result. Nothing if the statement names a table that does not exist.
  std::optional<std::vector<TextRow>> query_if_exists(const std::string& sql);
  std::vector<TextRow> query(const std::string& sql);
  /// An expression whose text has the column's exact value.
  std::string exact(const Column& column) const;

  const Connection& settings() const { return settings_; }

 private:
  bool gives_floats(const std::string& select);

  Connection settings_;
  std::unique_ptr<::sql::Connection> connection_;
};

std::unique_ptr<Database> open_mysql_source(const Connection& connection);

}  // namespace dimsmith
