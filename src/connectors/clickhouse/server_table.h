#pragma once

#include <map>
#include <optional>
#include <string>

#include "connectors/clickhouse/client.h"
#include "connectors/target.h"

namespace dimsmith::clickhouse {

/// One table of a server as it is now, its DDL, and the helper tables beside it.
class ServerTable {
 public:
  /// `settings` go with every statement of run() and rows().
  ServerTable(const Connection& connection, PlainTable rules, Settings settings = {});

  /// Another table of the database, not yet looked at. Its helpers count as this one's.
  ServerTable beside(PlainTable rules) const;
  /// What is known of this table, said of a twin that was made with no evolution.
  ServerTable as_twin(const std::string& twin) const;

  /// Learns what the table holds. Call it with the lock held.
  void look();

  const Client& client() const { return client_; }
  /// Quoted. Helpers' names need no quotes.
  const std::string& name() const { return name_; }
  const std::string& bare_name() const { return rules_.name; }
  const std::string& database() const { return database_; }
  const std::string& database_engine() const { return database_engine_; }
  const std::string& engine() const { return engine_; }
  /// Its CREATE TABLE, from the first column on.
  const std::string& created_as() const { return created_as_; }
  const std::optional<StoredColumns>& columns() const { return columns_; }
  /// The MATERIALIZED and ALIAS columns that are computed from any of those, also through others.
  Strings computed_from(const Strings& columns) const;
  /// A condition for its rows in a system table that has its name in that column.
  std::string is_named_by(std::string_view column) const;
  bool can_lock() const { return is_modern_; }
  /// Whether rows may arrive as parts of another table. Materialized views would miss those.
  bool takes_parts() const { return takes_parts_; }
  /// Its rows as readers are meant to see them: with FINAL, if its engine folds them.
  std::string final_rows(const std::string& table) const;
  /// Whether its engine keeps one row for each sorting key.
  bool keeps_one_per_key() const { return contains(engine_, "Replacing"); }
  /// Throws unless another table can take this one's place.
  void require_replaceable() const;
  /// Throws unless its engine keeps the rows that it is given as they are.
  void require_whole_rows() const;
  /// Throws if a swap would lose detached parts or, where it `keeps_rows`, rows that are not seen.
  void require_lossless_swap(bool keeps_rows) const;
  /// The same for a caller that has counted the parts, or the rows that it sees and then all.
  void require_none_detached(uint64_t parts) const;
  void require_all_seen(uint64_t seen, uint64_t stored) const;

  /// Runs a statement with the settings under which no row is dropped, delayed or defaulted,
  /// and in the server's time zone, in which the table's keys are worked out.
  std::string run(const std::string& sql, Settings settings = {}) const;
  /// The same in the time zone of the user's profile, for a statement that the user wrote.
  void run_as_written(const std::string& sql) const { run(sql, profile_zone_); }
  std::vector<TextRow> rows(const std::string& select, Settings settings = {}) const;
  uint64_t count(const std::string& from) const;
  /// Inserts all rows, and gives their number. Unless the server can get them by itself, they are
  /// sent in INSERTs of about the <table>'s batch-rows.
  uint64_t fill(const std::string& table, RowStream& rows) const;

  /// What turns this table, or its absence, into `table` with that evolution.
  std::string ddl(const std::string& table, const Evolution& evolution) const;
  /// Brings this table there.
  void evolve(const Evolution& evolution);

  /// A name that starts as all of this table's helpers of that kind do.
  std::string helper_name(std::string_view kind, std::string_view rest) const;
  Strings helpers(std::string_view kind, std::string_view rest = {}) const;
  /// How the names of all twins and heaps start.
  static std::string aside_prefix();
  /// How they start for this table; for `own`, those made through this object and its copies.
  std::string aside_prefix(bool own) const;
  /// A name for one more of those.
  std::string new_aside_name() const;
  /// A new helper, as this table will be.
  std::string make_twin(const Evolution& evolution) const;
  /// A new helper with just these columns.
  std::string make_heap(const Schema& columns) const;
  /// Drops all twins and heaps, also those of killed runs. A failure is only logged.
  void drop_helpers() const noexcept;
  /// Swaps it with a twin in one step, or undoes that.
  void swap_with(const std::string& twin);
  /// The statement that does so for any table of the database, by its quoted name.
  std::string swap_sql(const std::string& twin, const std::string& table, bool exists) const;

 private:
  Client patient_client() const;
  uint64_t fill_in_server(const std::string& table, const RowStream& rows) const;

  Client client_;
  PlainTable rules_;
  Settings settings_;
  Settings profile_zone_;  ///< Empty if the profile sets none.
  std::string name_;
  std::string owner_hash_;
  std::string session_;
  int version_;
  bool is_modern_;
  std::optional<StoredColumns> columns_;
  std::map<std::string, std::string> expressions_;  ///< Of the generated columns.
  bool exists_ = false;
  std::string engine_;
  std::string created_as_;
  std::string database_;
  std::string database_engine_;
  bool takes_parts_ = false;
};

StoredColumn column_for(const Column& column);
/// A UInt64 of a row's values.
std::string hash_of_row(const Schema& columns);

}  // namespace dimsmith::clickhouse
