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
  /// Whether someone else wrote it, or all of it but what write_entry() did.
  bool is_foreign() const;
  /// Whether it is foreign, and defines that dictionary among others.
  bool is_shared(const std::string& dictionary) const;
  /// Whether we wrote that dictionary from one of those definitions, and a file of ours has no
  /// other.
  bool is_one_of(const std::string& dictionary, const Strings& ids) const;
  Strings dictionary_names() const;
  /// The original text of that dictionary's element.
  std::optional<std::string> entry_of(const std::string& dictionary) const;
  bool held(const std::string& text) const { return original_ == text; }

  /// Replaces the file in one step. It holds a secret, so it gets mode 0640, and its folder's group
  /// unless it was already read through a group of its own.
  void write(const std::string& text) const;
  /// The same for one dictionary's element. Every other byte stays as it is now.
  void write_entry(const std::string& dictionary, const std::string& entry) const;
  void restore_entry(const std::string& dictionary) const;
  /// Puts the original back, or removes the file if there was none.
  void restore() const;
  void remove() const;
  /// Copies the original to a name that ClickHouse does not read.
  void back_up() const;

  /// Throws if replacing the file would take another dictionary with it.
  void require_only(const std::string& dictionary) const;

 private:
  /// Holds the folder's lock, since another publish may be at another element of the file.
  void splice(const std::string& dictionary, const std::string& entry, mode_t mode,
              gid_t group) const;
  gid_t group_for_secrets() const;

  fs::path path_;
  std::optional<std::string> original_;
  mode_t mode_ = 0;
  gid_t group_ = 0;
};

/// Ends the name of what --adopt keeps: "before_dimsmith_" and the time.
std::string backup_suffix();

}  // namespace dimsmith
