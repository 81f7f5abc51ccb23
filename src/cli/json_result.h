#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/text.h"

namespace dimsmith::cli {

/// What `sql --json` prints, made from ClickHouse's output while it passes. It counts all rows and
/// keeps the first as ClickHouse printed them: a JSON library would round the long numbers.
class JsonResult {
 public:
  static constexpr const char* kFormat = "JSONCompact";

  explicit JsonResult(uint64_t most_rows) : most_rows_(most_rows) {}

  void take(std::string_view output);
  std::string object(std::optional<uint64_t> changed) const;

 private:
  void take_line(std::string_view line);

  uint64_t most_rows_;
  std::string line_;
  bool begun_ = false;
  Strings columns_;
  Strings rows_;
  uint64_t row_count_ = 0;
};

}  // namespace dimsmith::cli
