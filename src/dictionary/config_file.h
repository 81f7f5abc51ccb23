#pragma once

#include <optional>
#include <string>

#include "base/files.h"
#include "base/text.h"

namespace dimsmith {

/// A file of dictionary XML that ClickHouse watches, and what it held when this object was made.
class ConfigFile {
 public:
  explicit ConfigFile(fs::path path);
  /// The file for that dictionary in `folder`.
  static ConfigFile of(const std::string& dictionary, const fs::path& folder);

  const fs::path& path() const { return path_; }
  bool existed() const { return original_.has_value(); }
  /// Whether someone else wrote it.
  bool is_foreign() const;
  /// Whether we wrote it, for nothing but that dictionary, from one of those definitions.
  bool is_one_of(const std::string& dictionary, const Strings& ids) const;
  Strings dictionary_names() const;
  /// The original text without that dictionary.
  std::string without(const std::string& dictionary) const;
  bool held(const std::string& text) const { return original_ == text; }

  /// Replaces the file in one step. It holds a secret, so it gets mode 0640 and its folder's group.
  void write(const std::string& text) const;
  /// The same, but keeps the original's mode and group.
  void rewrite(const std::string& text) const;
  /// Puts the original back, or removes the file if there was none.
  void restore() const;
  void remove() const;
  /// Copies the original to a name that ClickHouse does not read.
  void back_up() const;

  /// Throws if replacing the file would take another dictionary with it.
  void require_only(const std::string& dictionary) const;

 private:
  fs::path path_;
  std::optional<std::string> original_;
  mode_t mode_ = 0;
  gid_t group_ = 0;
};

/// Ends the name of what --adopt keeps: "before_dimsmith_" and the time.
std::string backup_suffix();

}  // namespace dimsmith
