#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "data/row_stream.h"

namespace dimsmith {

/// Walks the rows of a stream of plain types. Views that it gives last until the next row.
class RowCursor {
 public:
  /// Date-times whose type has no zone are printed as `zone`'s clock reads.
  explicit RowCursor(RowStream& stream, const Zone& zone = {});

  const Schema& schema() const { return stream_.schema(); }
  /// Moves to the next row, or returns false at the end.
  bool next();

  bool is_null(size_t column) const {
    return columns_[column].nulls != nullptr && columns_[column].nulls[row_] != 0;
  }
  /// A Bool or an Integer; or a Date or DateTime as Micros. A UInt64 keeps its bits.
  int64_t integer(size_t column) const;
  double floating(size_t column) const;
  /// Any value, as BatchBuilder::add_text reads it. Each column has a buffer of its own.
  std::string_view text(size_t column);

 private:
  struct ColumnView {
    const Type* type = nullptr;
    size_t width = 0;
    Micros tick = 1;
    Zone zone;
    const char* nulls = nullptr;
    const char* values = nullptr;
    std::vector<std::string_view> strings;
    std::string printed;
  };

  void read_block();
  std::string_view take(uint64_t count);
  uint64_t take_length();

  RowStream& stream_;
  Batch batch_;
  std::string_view unread_;
  std::vector<ColumnView> columns_;
  size_t row_ = 0;
  size_t rows_ = 0;
};

/// For small results.
std::vector<TextRow> read_as_text(RowStream& stream);

}  // namespace dimsmith
