#pragma once

#include <functional>
#include <memory>
#include <string>

#include "connectors/registry.h"
#include "transform/counts.h"
#include "transform/fitting.h"

namespace dimsmith {

struct CopyOptions {
  /// Tells this copy's appends from others': a transform's name. See TableWriter.
  std::string sender;
  bool allow_deletes = false;
  bool fixed_columns = false;     ///< The table must exist, and gets no new or wider column.
  Access access = Access::Write;  ///< With Read, write() does all but the writing.
};

/// One write of a plain table, in any database.
class Copy {
 public:
  /// Locks the table and learns what it holds.
  Copy(Engine& engine, PlainTable table, Connection connection, CopyOptions options);
  Copy(const Copy&) = delete;
  Copy& operator=(const Copy&) = delete;
  ~Copy() = default;

  /// Nothing if there is no such table.
  const std::optional<StoredColumns>& columns() const { return writer_->columns(); }

  /// As TableWriter's.
  std::string position_of(int64_t reader) const { return writer_->position_of(reader); }
  void set_position(TableWriter::Position position) { position_ = std::move(position); }
  std::string bookmarks() const { return writer_->bookmarks(); }
  void set_bookmarks(std::string text) { bookmarks_ = std::move(text); }
  void store_bookmarks(const std::string& text) { writer_->store_bookmarks(text); }
  void finish_earlier() { writer_->finish_earlier(); }
  void require_readable() { writer_->require_readable(); }

  /// Writes all rows but the rejected ones, or none. Columns are matched by name. `last_moment`
  /// runs just before the step that decides which. Call it once.
  Counts write(RowStreamPtr rows, Rejects& rejects, const std::function<void()>& last_moment);
  /// The DDL that write() came to.
  const Strings& ddl() const { return ddl_; }
  /// Gives up the lock and the connection.
  void close() { writer_.reset(); }
  /// Says that the user has been told of this write, so that the same rows may be appended again.
  void confirm();

 private:
  void open(Access access);
  Destination destination() const;
  /// Of an upsert that compares first: the rows to write.
  Table prepare(Engine& session, RowStream& rows, uint64_t& unchanged);
  std::vector<Fit> match(const Schema& selected, bool may_widen);
  Fit match_stored(const Column& from, const StoredColumn& stored, bool may_widen) const;
  Evolution evolution_for(const std::vector<Fit>& fits) const;
  TableWriter::Outcome write_fitted(Fitting& rows, Rejects& rejects,
                                    const std::function<void()>& last_moment);

  Engine& engine_;
  PlainTable table_;
  Connection connection_;
  CopyOptions options_;
  std::unique_ptr<TableWriter> writer_;
  Strings ddl_;
  std::optional<TableWriter::Position> position_;
  std::optional<std::string> bookmarks_;
  uint64_t rejected_earlier_ = 0;  ///< By the source, before its rows came here.
};

}  // namespace dimsmith
