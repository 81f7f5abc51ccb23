#pragma once

#include <string>
#include <vector>

#include "connectors/database.h"
#include "connectors/target.h"

namespace dimsmith {

/// What targets with SQL and transactions have in common. A subclass supplies the dialect.
class SqlTarget : public Target {
 public:
  RowStreamPtr read(const TableName& table, const Schema& columns, const Filter& filter) final;
  Checksum checksum(const TableName& table, const Schema& columns, const Filter& filter) final;
  Strings ddl(const std::string& table, const Evolution& evolution) final;
  void commit(const ChangeSet& changes, const std::function<ChangeSet()>& seal) override;

 protected:
  virtual Database& database() = 0;

  /// These three get the table's name unquoted.
  virtual Strings create_table(const std::string& table, const Evolution& evolution);
  virtual Strings alter_table(const std::string& table, const Evolution& evolution) = 0;
  /// The quoted name under which the table is to be found right now.
  virtual std::string locate(const std::string& table) { return database().name(table); }

  /// An aggregate over these columns that gives a whole number, which adds up over rows modulo
  /// 2^64.
  virtual std::string sum_of_rows(const Schema& columns) = 0;
  /// A constant for a value of this type, given as text.
  virtual std::string literal(const Type& type, std::string_view value);
  /// A condition that `columns` of the quoted `table` equal one of `tuples`, which are literals
  /// with commas between. Empty if the database cannot tell, so that all rows must be read.
  virtual std::string is_among(const std::string& table, const Schema& columns,
                               const Strings& tuples);
  /// Called once the table `values` is filled, before it is joined on `id`.
  virtual void prepare_for_join(const std::string& /*values*/, const std::string& /*id*/) {}
  /// A condition that the rows `t` and `v` have the same key.
  virtual std::string same_key(const Schema& key);
  /// Sets `columns` in each row `t` of `table` from the row `v` of `values` that meets `condition`.
  /// The names are quoted.
  virtual std::string update_from(const std::string& table, const std::string& values,
                                  const std::string& condition, const Strings& columns);
  /// What lets an INSERT set any column.
  virtual std::string insert_option() const { return {}; }
  virtual std::string begin() const { return "BEGIN"; }
  virtual std::string drop_temporary(const std::string& table) { return "DROP TABLE " + table; }

  /// "`name` TYPE NOT NULL".
  std::string definition(const StoredColumn& column);
  void evolve(const TableChange& change);
  /// Applies the deletes, updates and inserts.
  void write(const TableChange& change);
  void write_all(const ChangeSet& changes);

 private:
  class Pieces;

  /// Puts the rows into a temporary table with that table's types, and gives their number.
  uint64_t fill_values(const TableName& table, RowStream& rows);

  /// Both give the number of rows that they should have found, and the number that they did.
  std::pair<uint64_t, uint64_t> update(const TableName& table, const Rows& rows);
  std::pair<uint64_t, uint64_t> update_by_join(const TableName& table, const Rows& rows);
  /// Gives the number of rows that found their key.
  uint64_t upsert(const TableName& table, RowStream& rows, const Strings& key);
  Strings quoted_names(const Schema& columns);
};

}  // namespace dimsmith
