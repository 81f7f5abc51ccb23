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

/// What a dimension's table cannot say about itself.
struct TableState {
  bool adopted = false;  ///< We did not make it.
  Strings key;
  std::vector<RecordedColumn> columns;
  std::string current;             ///< The flag column that is kept up to date.
  std::optional<Micros> open_end;  ///< What open versions end with, as the table reads; or NULL.

  int64_t events_since = 0;  ///< The first of the unbroken run of loads of events; 0 if none.
  int64_t last_tk = 0;       ///< The highest that was ever given out.
  std::optional<Micros> last_load_time;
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
  /// Makes `dimsmith_loads` if there is none.
  TableChange preparation() const;
  TableChange addition(const LoadRecord& record) const;

 private:
  std::optional<LoadRecord> read(Filter filter);

  Target& target_;
  std::string table_;
  StoredColumns columns_;
  bool exists_;
};

}  // namespace dimsmith
