#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "connectors/target.h"
#include "transform/counts.h"

namespace dimsmith {

struct RecordedColumn {
  std::string name;
  Type selected;         ///< As the SELECT last gave it.
  Type type;             ///< Holds every stored value. Readers get the column in it.
  std::string declared;  ///< The database's type at that time.
  /// The load that first filled it; 0 if it came with the table, and kUnfilled after an undo.
  int64_t since = 0;

  static constexpr int64_t kUnfilled = -1;
};

/// What it takes to take a load back.
struct UndoPoint {
  /// Rows in the undo log, as they were before the load. The first column is the tk.
  struct Part {
    bool was_deleted = false;
    Schema columns;
  };

  int64_t load = 0;          ///< Its record's number.
  int64_t first_number = 0;  ///< The `since` of the columns that it filled.
  bool made_table = false;
  bool filled_flag = false;
  /// It changed what earlier points refer to: a column's name or type, or the remembered events.
  bool ends_chain = false;
  int64_t tk_before = 0;  ///< It inserted the tks after this one, up to the next.
  int64_t tk_after = 0;
  int64_t event_before = 0;
  std::vector<Part> parts;
  Checksum updated;   ///< From digest_of_updated().
  Checksum checksum;  ///< Of the loaded columns in the rows that it inserted.
  Strings other_columns;
  Checksum other_checksum;  ///< Of those, in the rows that it inserted.
};

/// What a dimension's table cannot say about itself.
struct TableState {
  bool adopted = false;  ///< We did not make it.
  Strings key;
  std::vector<RecordedColumn> columns;
  std::string current;             ///< The flag column that is kept up to date.
  bool flag_is_unfilled = false;   ///< After an undo.
  std::optional<Micros> open_end;  ///< What open versions end with, as the table reads; or NULL.

  int64_t events_since = 0;  ///< The first of the unbroken run of loads of events; 0 if none.
  int64_t last_tk = 0;       ///< The highest that was ever given out.
  std::optional<Micros> last_load_time;
  int64_t time_since = 0;         ///< The first load at that time.
  std::string digest;             ///< Of the rows, in the receipt of an append.
  std::string bookmarks;          ///< How far it has come in its topics.
  std::optional<UndoPoint> undo;  ///< Of the load that `undo` would take back.
};

/// A row of `dimsmith_loads`. Each commit adds one, and the newest holds the table's whole state.
struct LoadRecord {
  int64_t number = 0;  ///< Counts from 1 for each table.
  std::string action;
  std::string transform;
  Micros time = 0;
  Micros finished = 0;
  Counts counts;
  TableState state;
};

/// The records of one table.
class LoadLog {
 public:
  LoadLog(Target& target, std::string table);

  /// Throws for a record from a later version of dimsmith.
  std::optional<LoadRecord> newest();
  std::optional<LoadRecord> numbered(int64_t number);
  /// Makes `dimsmith_loads` if there is none.
  TableChange preparation() const;
  TableChange addition(const LoadRecord& record) const;
  TableChange removal_of_all() const;
  /// Of that record, or of those that are `Below` it.
  TableChange removal_of(int64_t number, Condition::Test test = Condition::Test::Equal) const;

 private:
  std::optional<LoadRecord> read(Filter filter);

  Target& target_;
  std::string table_;
  StoredColumns columns_;
  bool exists_;
};

}  // namespace dimsmith
