#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "data/row_cursor.h"
#include "engine/engine.h"
#include "transform/kept_files.h"

namespace dimsmith {

/// What is known of a kept row without reading it. This is its layout in an index file.
struct KeptRow {
  uint64_t key = 0;    ///< A hash of its key.
  uint64_t place = 0;  ///< By which its source can find it.
  uint64_t hash = 0;   ///< As its source computed it.
  uint64_t number = 0;
};

/// A source table's rows: a base that stays as it is, an overlay with the rows added since, and the
/// numbers of those in either that no longer count. Only table() and compact() use an engine.
class KeptCopy {
 public:
  /// Gives all of a KeptRow but its number.
  using Describe = std::function<KeptRow(RowCursor&)>;

  KeptCopy(const KeptFolder& folder, Schema columns, KeptFiles kept = {});

  /// The rows take the place of earlier ones with their keys. Gives their number.
  uint64_t add(RowStream& rows, const Describe& describe);
  /// Shows each row to `keep`, and drops those for which it gives false.
  void scan(const std::function<bool(const KeptRow&)>& keep);
  /// That of every so-manyth row, dropped ones included.
  std::vector<uint64_t> sample_of_places(uint64_t step) const;
  uint64_t rows() const;

  /// Folds the overlay into the base if it has grown large. `engine` must be the embedded one.
  void compact(Engine& engine);
  /// Reads the files in place.
  Table table(Engine& engine);
  KeptFiles files(std::string note);

 private:
  uint64_t rows_in(const std::string& role) const;
  /// A new file for that role, which begins as the one that it replaces.
  File extend(const std::string& role);
  void settle();
  std::string select(Engine& engine, const Schema& columns) const;

  const KeptFolder& folder_;
  Schema columns_;
  KeptFiles kept_;
  uint64_t next_number_ = 0;
  std::vector<uint64_t> dropped_;  ///< Sorted, as the index files are by number.
  bool dropped_are_written_ = true;
  /// Sorted. Rows numbered below `added_from_` that have one of them have yet to be dropped.
  std::vector<uint64_t> added_keys_;
  uint64_t added_from_ = 0;
};

}  // namespace dimsmith
