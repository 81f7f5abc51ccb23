#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/files.h"

namespace dimsmith {

/// A file of the project as UTF-8 with "\n" line ends, and errors that point into it.
class ProjectFile {
 public:
  static constexpr size_t kLargest = size_t{1} << 20U;

  /// Messages name the file relative to `folder`. Throws an Error of cause Usage.
  ProjectFile(const fs::path& folder, const fs::path& path);

  const std::string& text() const { return text_; }
  /// Lets errors show more of a line that holds a secret.
  void set_well_formed() { well_formed_ = true; }

  /// "file:line".
  std::string origin(size_t offset) const;
  /// "file:line: message", then that line without its secrets, then a caret under `offset`.
  Error error(size_t offset, std::string_view message) const;

 private:
  size_t line_number(size_t offset) const;

  std::string name_;
  std::string text_;
  std::vector<size_t> line_starts_ = {0};
  bool well_formed_ = false;
  mutable std::vector<bool> secret_;  ///< Found for the first error.
};

}  // namespace dimsmith
