#pragma once

#include <functional>
#include <optional>
#include <string>

#include "connectors/target.h"

namespace dimsmith {

/// Fills one plain table by its <table>'s mode. It holds the table's lock while it lives, if it was
/// opened for writing. Failures throw an Error that names the connection; then destroy it.
///
/// An append leaves a receipt in the database, under the name of its `sender`. While that is there,
/// an append of the same rows by that sender is taken for a retry, and adds nothing.
class TableWriter : public ColumnMaker {
 public:
  struct Outcome {
    uint64_t matched = 0;  ///< The rows of an upsert that replaced one.
    bool was_retry = false;
  };

  /// How far one reader of an incremental source has come.
  struct Position {
    int64_t reader = 0;
    std::string value;
    bool starts_over = false;  ///< The table has no rows, so all that is stored for it is void.
  };

  /// Nothing if there is no such table.
  virtual const std::optional<StoredColumns>& columns() const = 0;
  virtual bool has_rows() = 0;
  /// The statements that bring the table's columns there.
  virtual Strings ddl(const Evolution& evolution) = 0;

  /// Applies `evolution` and writes all of `rows`, which have the table's names and types, or none.
  /// `last_moment` runs just before the step that decides which.
  virtual Outcome write(const Evolution& evolution, RowStream& rows,
                        const std::function<void()>& last_moment) = 0;
  /// Makes write() store this too: with its rows, or where that cannot be, after them.
  virtual void set_position(const Position& position) = 0;
  /// The value that was last stored; empty if none was.
  virtual std::string position_of(int64_t reader) = 0;

  /// How far the table has come in its topics; empty if it never read one.
  virtual std::string bookmarks() = 0;
  /// Makes write() store these too, so that under any crash appended rows come with them or not at
  /// all. That takes the place of a receipt.
  virtual void set_bookmarks(const std::string& text) = 0;
  /// Stores them now, whether or not there is such a table.
  virtual void store_bookmarks(const std::string& text) = 0;
  /// Brings a write that was cut off to its end, or to nothing. write() does that too.
  virtual void finish_earlier() {}

  /// After this, a query of the table finds every row that was appended. Throws if that cannot be.
  virtual void require_readable() {}
  /// Needs no lock.
  virtual void drop_receipts() = 0;
};

}  // namespace dimsmith
