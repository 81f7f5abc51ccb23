#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "data/row_stream.h"
#include "project/model.h"

namespace dimsmith {

/// A column as a target has it, or would make it.
struct StoredColumn {
  std::string name;
  Type type;             ///< Plain. Rows are read and written in it.
  std::string declared;  ///< The database's spelling of the type.

  bool has_default = false;     ///< An insert may leave it out even if it is NOT NULL.
  bool generated = false;       ///< The database computes it, so nothing may write it.
  bool may_alter = false;       ///< It might take a value and keep another, as CHAR and JSON do.
  bool takes_any_type = false;  ///< It keeps values of every type, as their text.
  bool refuses_nan = false;     ///< And the infinities.
  bool refuses_nul = false;     ///< The character, in text.

  bool counts_bytes = false;      ///< Its length, though it holds text.
  bool holds_whole_type = false;  ///< It has no limits but those of the ClickHouse type.

  /// For a type that would round or reinterpret some values: the engine's test for one of those.
  std::function<std::string(const std::string& value)> bends;
  bool may_become_nullable = false;  ///< A copy made it NOT NULL only because its source was.

  std::string default_value;  ///< To give a new column, as text; empty for none.

  Column column() const { return {name, type}; }
};

using StoredColumns = std::vector<StoredColumn>;

/// A table, and the zone of its date-times that have none.
struct TableName {
  std::string name;
  Zone zone;
  /// Of a table that serves all the others: the column that names the one that a row belongs to.
  /// A commit touches only rows of the table that it has locked.
  std::string owner_column;
};

/// Opens a stream of plain types. A target has one of them open at a time, and may open it again.
using Rows = std::function<RowStreamPtr()>;

struct Condition {
  enum class Test { Equal, Below, Above, NullOrAtLeast };

  Column column;
  Test test = Test::Equal;
  std::string value;  ///< As the database prints it.
};

/// Picks the rows that meet all of its parts.
struct Filter {
  std::vector<Condition> conditions;
  /// Rows that equal one of these in the columns of those names. Exact for integers; for other
  /// types a collation may let in more rows, and the same row twice.
  Rows among;
  /// For read() without `among`: only the row with the highest value in this column.
  std::string highest;
};

/// Tells sets of rows apart. That of a union of sets is the sum of theirs.
struct Checksum {
  uint64_t rows = 0;
  uint64_t sum = 0;

  Checksum operator+(const Checksum& other) const { return {rows + other.rows, sum + other.sum}; }
  Checksum operator-(const Checksum& other) const { return {rows - other.rows, sum - other.sum}; }
  bool operator==(const Checksum&) const = default;
};

/// The DDL that one table needs.
struct Evolution {
  enum class Creation {
    None,
    IfMissing,
    Replace,  ///< Any table of that name is dropped.
    Atomic,   ///< There is no such table. It appears only with its rows, and once all else has.
    InPlace,  ///< The same, but on MySQL it appears empty first, so that statements can name it.
  };
  struct Change {
    StoredColumn from;
    StoredColumn to;  ///< Differs in name, in type, or by allowing NULL.
  };

  Creation creation = Creation::None;
  StoredColumns added;  ///< For a new table, all of its columns.
  std::vector<Change> changed;
  Strings primary_key;  ///< Of a new table, which may have none.
  Strings index;        ///< Of a new table.
  /// The rows that are often read and changed. A new table may keep them from the rest. For another
  /// it is given once they are few among the rest, so that an index on them would pay.
  std::optional<Condition> active;

  bool empty() const { return added.empty() && changed.empty(); }
};

/// What to do to one table, in this order.
struct TableChange {
  TableName table;
  Evolution evolution;
  std::vector<Filter> deletes;
  /// The first column is a unique integer that finds the row; the others get set. A row that is not
  /// found is a failure.
  std::vector<Rows> updates;
  std::vector<Rows> inserts;

  /// These update the row that has their `key`, or else are inserted. A key that repeats among
  /// them is a failure. `matched` gets the number that updated one.
  Rows upserts;
  Strings key;
  uint64_t* matched = nullptr;
  std::vector<SqlText> statements;  ///< A user's. They come first after the DDL.
  /// What it deletes or overwrites must be gone, and not only hidden from queries.
  bool erases = false;
};

using ChangeSet = std::vector<TableChange>;

class ColumnMaker {
 public:
  virtual ~ColumnMaker() = default;

  /// How it would store such columns side by side. A column's type may be wider than asked for.
  virtual StoredColumns columns_for(const Schema& columns) const = 0;
};

/// Where a dimension is kept. A target applies change sets atomically, and knows no history rules.
/// It is for one thread and one stream at a time. Failures throw an Error that names the
/// connection.
class Target : public ColumnMaker {
 public:
  /// The one spelling that all of a table's spellings share.
  virtual std::string canonical_name(const std::string& table) = 0;
  /// Keeps out other lockers of this table, on any host, until this object or its process goes.
  /// Waits up to `seconds`, and returns false if another still holds it.
  virtual bool lock(const std::string& table, int seconds) = 0;

  /// Nothing if there is no such table. Throws for one that cannot be changed atomically.
  virtual std::optional<StoredColumns> describe(const std::string& table) = 0;
  /// The tables whose rows a delete from this one would delete or change.
  virtual Strings cascades_from(const std::string& /*table*/) { return {}; }

  virtual RowStreamPtr read(const TableName& table, const Schema& columns,
                            const Filter& filter) = 0;
  virtual Checksum checksum(const TableName& table, const Schema& columns,
                            const Filter& filter) = 0;

  /// The statements that commit() would run for it.
  virtual Strings ddl(const std::string& table, const Evolution& evolution) = 0;

  /// Applies `changes`, calls `seal`, which may read the result, and applies what that returns: the
  /// load's record. After any failure or crash either all rows have changed or none has, but DDL
  /// may remain. After a failure, destroy the target.
  virtual void commit(const ChangeSet& changes, const std::function<ChangeSet()>& seal) = 0;
};

enum class Access { Read, Write };

/// For writing, locks the table, or throws after a while. Gives its canonical name.
std::string lock_table(Target& target, const std::string& spelling, Access access);

/// `prefix` and `table`, cut and made unique if that is too long for an identifier.
std::string companion_name(std::string_view prefix, std::string_view table);

}  // namespace dimsmith
