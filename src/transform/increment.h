#pragma once

#include <optional>
#include <string>

#include "transform/copy.h"

namespace dimsmith {

/// The source whose new rows are all that this transform's <table> needs; null if it needs all
/// rows. Throws for an append that could be right neither way.
const Source* source_of_increments(Engine& engine, const Transform& transform);

/// The rows of an `incremental` source that a plain table has yet to get.
///
/// The table's stored position only says where to begin reading. Rows that come twice do no harm:
/// an upsert writes them again, and an append leaves out those that it finds in the table.
class Increment {
 public:
  /// Narrows the `where` of `source`, which is one of `transform`'s, and takes its `incremental`
  /// away. `database` is that of the source. With `full`, reading begins at the beginning.
  Increment(Engine& engine, const Transform& transform, Source& source, Database& database,
            const Connection& from, Connection to, bool full);

  /// Call it with the table locked. Gives whether rows must go through without_present().
  bool begin(Copy& copy) const;
  /// Throws unless rows with these columns can be found in the table again.
  void require_identity(const Schema& selected) const;
  /// Those of `rows` whose key and incremental column no row of the table has.
  Table without_present(Engine& engine, const Table& rows) const;

 private:
  bool table_has_rows(const Copy& copy) const;
  std::string window_of_table(Engine& engine, const Table& rows, Database& target,
                              const Column& stored) const;

  PlainTable table_;
  Connection to_;
  bool is_padded_;    ///< Either side reads a char(n) with its spaces.
  Strings identity_;  ///< Of an append: the key, then the incremental column.
  TableWriter::Position position_;
  bool is_partial_ = false;
};

}  // namespace dimsmith
