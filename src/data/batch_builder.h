#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "data/row_stream.h"

namespace dimsmith {

/// Collects rows of plain types into batches. Add one value to each column, then call end_row().
/// A value that its type cannot hold exactly throws an Error that names the column.
class BatchBuilder {
 public:
  /// `zone` is that of date-times whose text and type have none.
  explicit BatchBuilder(Schema schema, const Zone& zone = {});

  const Schema& schema() const { return schema_; }

  void add_null(size_t column);
  /// A value of any type, as SQL databases print it.
  void add_text(size_t column, std::string_view text);
  /// The same, but gives false and adds nothing where add_text() would throw.
  bool try_add_text(size_t column, std::string_view text);
  /// A Bool or an Integer; or a Date or DateTime as Micros.
  void add_integer(size_t column, int64_t value);
  void add_float(size_t column, double value);
  void end_row() { ++rows_; }

  bool empty() const { return rows_ == 0; }
  /// Whether the batch has reached the size that the engine works best with.
  bool full() const;
  void limit_rows(uint64_t rows) { most_rows_ = std::min(most_rows_, rows); }
  Batch take();

 private:
  struct Buffer {
    size_t width = 0;
    Micros tick = 1;
    Zone zone;
    std::string nulls;
    std::string values;
  };

  bool append_integer(size_t column, int64_t value);
  bool append_text(size_t column, std::string_view text);
  void append_float(size_t column, double value);
  void mark_present(size_t column);
  [[noreturn]] void refuse(size_t column, std::string_view value) const;

  Schema schema_;
  std::vector<Buffer> buffers_;
  uint64_t rows_ = 0;
  uint64_t most_rows_ = 16'384;
  size_t string_bytes_ = 0;
};

/// A stream whose rows come one at a time, as from a database driver.
class RowByRowStream : public RowStream {
 public:
  explicit RowByRowStream(Schema schema, const Zone& zone = {})
      : builder_(std::move(schema), zone) {}

  const Schema& schema() const final { return builder_.schema(); }
  std::optional<Batch> next() override;
  void limit_batches(uint64_t rows) final { builder_.limit_rows(rows); }

 protected:
  BatchBuilder& builder() { return builder_; }
  /// Adds the next row's values to builder(), or returns false at the confirmed end.
  virtual bool add_row() = 0;

 private:
  BatchBuilder builder_;
  bool ended_ = false;
};

/// A few rows of plain types, given as text.
RowStreamPtr stream_of(Schema schema, std::vector<TextRow> rows);

}  // namespace dimsmith
