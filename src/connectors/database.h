#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "data/row_stream.h"

namespace dimsmith {

struct ListedTable {
  std::string name;
  bool is_view = false;
};

/// What a statement that a user typed gave.
struct StatementResult {
  RowStreamPtr rows;     ///< Null if it is not of a kind that gives rows.
  uint64_t changed = 0;  ///< Then, the rows that it matched or wrote, if the server says.
};

/// One connection to a SQL database. It is for one thread, and runs one statement at a time: finish
/// or destroy a stream before the next call. Every failure throws an Error that names the
/// connection. It never reconnects, since locks and transactions would be lost unseen.
///
/// A `from` is what follows FROM: a table or a subquery with an alias, and any clauses after it.
class Database {
 public:
  virtual ~Database() = default;

  /// A quoted identifier, and a string literal.
  virtual std::string name(std::string_view identifier) const = 0;
  virtual std::string text(std::string_view value) const = 0;

  /// Gives the number of rows that the statement matched.
  virtual uint64_t execute(const std::string& sql) = 0;
  /// Runs one statement of any kind, as it is. Its rows keep their order.
  virtual StatementResult run(const std::string& statement, const Zone& zone) = 0;
  /// From now on every read sees the same state of the database, and nothing can be written.
  virtual void begin_snapshot() = 0;

  /// The same, and gives up to `count` more connections that see that very state of `relations`,
  /// which are quoted tables or subqueries. Gives none where the database cannot promise that.
  virtual std::vector<std::unique_ptr<Database>> begin_shared_snapshot(
      size_t /*count*/, const Strings& /*relations*/) {
    begin_snapshot();
    return {};
  }

  /// The product's name and version, as the server says now.
  virtual std::string version() = 0;
  /// In order of name.
  virtual Strings databases() = 0;
  /// Those that a bare name finds, in order of name.
  virtual std::vector<ListedTable> tables() = 0;
  /// Empty if the table has none.
  virtual Strings primary_key(const std::string& table) = 0;
  /// The columns of a table or subquery, with plain types unless the database is ClickHouse.
  virtual Schema describe(const std::string& from) = 0;
  /// Streams those columns. A value that its type cannot hold exactly is a failure. `zone` is that
  /// of date-times whose type has none, here and below.
  virtual RowStreamPtr read(const Schema& columns, const std::string& from, const Zone& zone) = 0;
  /// Adds the rows to a table, whose name is quoted, in the columns that their schema names.
  virtual void insert(const std::string& table, RowStream& rows, const Zone& zone) = 0;

  /// For each of those columns, an expression that prints as the value that read() gives.
  virtual Strings exact_values(const Schema& columns, const std::string& /*from*/) {
    return spell_each(columns, [&](const Column& column) { return name(column.name); });
  }

  /// An expression for a number below 2^32 that is made from those columns' exact values, and whose
  /// sum over many rows tells sets of rows apart. Empty if the database has none, or no snapshots.
  virtual std::string row_hash(const Schema& /*columns*/) const { return {}; }
  /// A condition that a column of times is not before `reading`, as read() gives it in UTC.
  virtual std::string at_or_after(const Column& column, Micros reading) const {
    return name(column.name) + " >= " + text(format_time(reading));
  }

  /// Quoted identifiers with commas between.
  std::string names(const Strings& identifiers) const {
    return join(spell_each(identifiers, [&](const std::string& each) { return name(each); }));
  }

 protected:
  /// A result's columns may share a name, or have none. The later ones get a number.
  static Schema with_distinct_names(Schema columns);
  /// From rows of a name, and 1 for a view.
  static std::vector<ListedTable> listed(const std::vector<TextRow>& rows) {
    std::vector<ListedTable> found;
    for (const TextRow& row : rows) found.push_back({row.at(0).value(), row.at(1) == "1"});
    return found;
  }
  static Strings first_column(const std::vector<TextRow>& rows) {
    return spell_each(rows, [](const TextRow& row) { return row.at(0).value(); });
  }
};

}  // namespace dimsmith
