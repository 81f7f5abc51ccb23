#pragma once

#include <memory>
#include <set>

#include "connectors/database.h"
#include "connectors/postgresql/postgres_session.h"

namespace dimsmith {

/// PostgreSQL 12 and later, with COPY both ways. The session's time zone is UTC.
class PostgresDatabase : public Database {
 public:
  explicit PostgresDatabase(const Connection& connection);

  /// Throws for a name that the server would cut short.
  std::string name(std::string_view identifier) const override;
  std::string text(std::string_view value) const override;

  uint64_t execute(const std::string& sql) override { return session_.execute(sql); }
  /// Until the snapshot ends, nobody can truncate or rewrite a table that has been described.
  void begin_snapshot() override { begin_shared_snapshot(0, {}); }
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
  /// The same as a signed number of 64 bits.
  std::string wide_row_hash(const Schema& columns) const;

  PostgresSession& session() { return session_; }

 private:
  bool hold_described_tables();
  std::string exact(const PostgresField& field);
  bool is_array(const PostgresField& field);

  Connection settings_;
  PostgresSession session_;
  std::set<std::string> described_;
};

std::unique_ptr<Database> open_postgres_source(const Connection& connection);

}  // namespace dimsmith
