#pragma once

#include <memory>
#include <vector>

#include "connectors/database.h"
#include "connectors/registry.h"

struct sqlite3;

namespace dimsmith {

/// A SQLite file. It has the function `dimsmith_hash(value, ...)`, which gives 32 bits.
class SqliteDatabase : public Database {
 public:
  /// `flags` are those of sqlite3_open_v2.
  SqliteDatabase(const Connection& connection, int flags);

  /// Not double quotes: SQLite takes an unknown name in those for a string.
  std::string name(std::string_view identifier) const override { return enclose(identifier, '`'); }
  std::string text(std::string_view value) const override;

  uint64_t execute(const std::string& sql) override;
  void begin_snapshot() override;
  StatementResult run(const std::string& statement, const Zone& zone) override;
  std::string version() override;
  Strings databases() override;
  std::vector<ListedTable> tables() override;
  Strings primary_key(const std::string& table) override;
  Schema describe(const std::string& from) override;
  RowStreamPtr read(const Schema& columns, const std::string& from, const Zone& zone) override;
  void insert(const std::string& table, RowStream& rows, const Zone& zone) override;

  std::string row_hash(const Schema& columns) const override;
  std::string at_or_after(const Column& column, Micros reading) const override;

  /// For small results.
  std::vector<TextRow> query(const std::string& sql);

 private:
  class Statement;
  class StatementRows;

  bool never_null(const std::string& from, const std::string& column);
  [[noreturn]] void fail_with_last_error() const;

  std::string label_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

std::unique_ptr<Database> open_sqlite_source(const Connection& connection);

}  // namespace dimsmith
