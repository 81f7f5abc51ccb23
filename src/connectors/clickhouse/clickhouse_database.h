#pragma once

#include <memory>

#include "connectors/clickhouse/answer.h"
#include "connectors/clickhouse/profile.h"
#include "connectors/database.h"

namespace dimsmith {

/// ClickHouse 18.16 and later, also as a read-only user. Its columns keep their own types, plain or
/// not, but no batch has LowCardinality. It has no snapshots: each read is on its own.
class ClickHouseDatabase : public Database {
 public:
  /// `settings` go with every statement.
  explicit ClickHouseDatabase(const Connection& connection, clickhouse::Settings settings = {});

  std::string name(std::string_view identifier) const override;
  std::string text(std::string_view value) const override;

  uint64_t execute(const std::string& sql) override;
  /// Only a SELECT gives rows.
  StatementResult run(const std::string& statement, const Zone& zone) override;
  void begin_snapshot() override {}
  std::string version() override { return "ClickHouse " + profile_.version(); }
  Strings databases() override;
  std::vector<ListedTable> tables() override;
  /// ClickHouse's are not unique.
  Strings primary_key(const std::string& /*table*/) override { return {}; }
  Schema describe(const std::string& from) override;
  /// Refuses a column of JSON, Variant, Dynamic or AggregateFunction by its name. The stream has a
  /// server_query(), which needs no settings if it only reads a table's stored columns.
  RowStreamPtr read(const Schema& columns, const std::string& from, const Zone& zone) override;
  void insert(const std::string& table, RowStream& rows, const Zone& zone) override;

  std::string at_or_after(const Column& column, Micros reading) const override;

  const clickhouse::Profile& profile() const { return profile_; }

  /// A statement's output in that format, which throws for any error. For that, a server that does
  /// not mark its errors is made to hold the output back until it is whole. `wanted` gives way to
  /// the constructor's settings, and the profile must accept it.
  clickhouse::Answer output_of(const std::string& sql, const std::string& format,
                               clickhouse::Settings wanted) const;

  /// The name and the whole type of each column of a table or of a SELECT in brackets.
  std::vector<TextRow> spelled_columns(const std::string& relation) const;

 private:
  std::vector<TextRow> query(const std::string& sql) const;
  bool is_stored_table(const std::string& from) const;

  clickhouse::Client client_;
  clickhouse::Profile profile_;
  clickhouse::Settings settings_;
};

std::unique_ptr<Database> open_clickhouse_source(const Connection& connection);

}  // namespace dimsmith
