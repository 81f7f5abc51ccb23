#pragma once

#include <string>

#include "base/files.h"

namespace dimsmith {

/// The secret that opens `serve`, and those derived from it. All are registered for redaction.
class Token {
 public:
  /// `stated` if it is not empty; else the one kept in the data folder, made on first use.
  Token(const std::string& stated, const fs::path& data_dir);
  /// Whether the constructor would write nothing.
  static bool exists(const std::string& stated, const fs::path& data_dir);

  /// A token that opens only that dictionary.
  std::string derive(const std::string& dictionary) const;

  /// The time that these take says nothing about the token.
  bool matches(const std::string& offered) const;
  bool matches_derived(const std::string& offered, const std::string& dictionary) const;

 private:
  std::string secret_;
};

}  // namespace dimsmith
