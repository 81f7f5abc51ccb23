#pragma once

#include "base/files.h"
#include "data/schema.h"

namespace dimsmith {

/// The types that a file source's undeclared columns had in its last successful load.
class GuessedTypes {
 public:
  GuessedTypes(const fs::path& state_folder, const std::string& transform,
               const std::string& source);

  /// Empty before the first load, and if the record is damaged.
  Schema read() const;
  /// Keeps the guessed ones of `columns`.
  void write(const Schema& columns) const;

 private:
  fs::path file_;
};

}  // namespace dimsmith
