#pragma once

#include <cstdint>
#include <vector>

#include "transform/row_sql.h"

namespace dimsmith {

/// What recent loads of one table overwrote or deleted, in `dimsmith_undo`. It commits with the
/// load, so undo needs nothing from the project's folder. Each part is a stream of Native blocks.
class UndoLog {
 public:
  /// Rows are kept for as many records as this.
  static constexpr int64_t kDepth = 10;

  explicit UndoLog(const DimensionTable& table);

  /// Makes the table if there is none, adds these parts, and removes those that have expired.
  TableChange addition(Engine& engine, int64_t load, const std::vector<RowSet>& parts) const;
  /// Removes the parts of the loads after that one.
  TableChange removal_after(int64_t load) const;
  /// Nothing if the part has expired.
  std::optional<StoredRows> read(Engine& engine, int64_t load, size_t part,
                                 const std::vector<Slot>& slots) const;

 private:
  Filter loads(Condition::Test test, int64_t load) const;

  Target& target_;
  std::string table_;
  bool exists_;
};

}  // namespace dimsmith
