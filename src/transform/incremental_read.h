#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "transform/change_column.h"
#include "transform/table_digest.h"

namespace dimsmith {

/// How a run treats the kept copies.
struct Keeping {
  fs::path state_folder;
  bool may_write = false;
  bool full = false;  ///< Read all, and warn of the rows that an incremental read would get wrong.
};

/// One read of an `incremental` table. The column only tells which rows to fetch first: the copy
/// is used once the database's digest of all keys and that column agrees with it, and not before.
class IncrementalRead {
 public:
  /// Streams those columns of a subquery, at the source's pace. Only a read of all may be split.
  using Open = std::function<RowStreamPtr(const Schema&, const std::string& from, bool is_of_all)>;

  /// Throws for a source that cannot be read this way. `columns` are the table's.
  IncrementalRead(Database& database, const Connection& connection, const Source& source,
                  const Schema& columns);

  /// Gives all rows as of the database's snapshot, in the embedded engine, with at least the
  /// `needed` ones of `columns`. Call it once.
  Table run(Engine& embedded, const Keeping& keeping, std::shared_ptr<const ScratchFolder> scratch,
            const Schema& columns, std::set<std::string> needed, const Open& open);

 private:
  /// What a manifest says of its copy.
  struct Note {
    std::string definition;
    Strings columns;
    std::optional<int64_t> mark;  ///< The highest value of the column.
    Micros marked_at = 0;         ///< When that was first seen.
    Micros read_at = 0;
    bool differed = false;

    static Note parse(const std::string& text);
    std::string text() const;
  };

  std::string identity() const;
  void choose_columns(const Schema& columns, const std::set<std::string>& names);
  std::string definition() const;
  uint64_t fetch(KeptCopy& copy, const std::string& condition, const Open& open);
  bool refresh(KeptCopy& copy, Note& note, const Open& open);
  void report_misses(Engine& engine, const Table& kept, const Table& all) const;

  Database& database_;
  const Connection& connection_;
  const Source& source_;
  std::string condition_;
  std::optional<ChangeColumn> changes_;  ///< None for `incremental="*"`.
  Schema key_;
  bool key_is_indexed_ = false;
  Schema columns_;
  std::optional<TableDigest> digest_;
};

}  // namespace dimsmith
