#pragma once

#include <cstdint>
#include <string_view>

#include "connectors/file_format.h"

namespace dimsmith {

/// Counts the rows in ClickHouse's text while it passes.
class RowCounter {
 public:
  explicit RowCounter(FileFormat format) : format_(std::move(format)) {}

  /// Whether it can count that format's.
  bool knows_format() const;
  void look_at(std::string_view text);
  /// Whether the text so far ends with a row.
  bool at_end_of_row() const { return bytes_ == 0 || (last_ == '\n' && !in_quotes_); }
  uint64_t rows() const;

 private:
  FileFormat format_;
  uint64_t bytes_ = 0;
  uint64_t lines_ = 0;
  bool in_quotes_ = false;
  char last_ = 0;
};

}  // namespace dimsmith
