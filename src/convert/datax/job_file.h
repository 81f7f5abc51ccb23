#pragma once

#include <memory>
#include <string>
#include <vector>

#include "convert/new_project.h"

namespace dimsmith::datax {

/// A place in a job's JSON, which need not exist. The file remembers which places were read, so
/// that no setting is dropped unseen. No message shows a value.
class Field {
 public:
  /// Reads JSON as DataX does: with comments, single quotes, bare keys and commas to spare. A
  /// variable outside quotes takes its value from `options`, or else stands for a text.
  static Field open(const fs::path& file, const ConvertOptions& options);

  Field operator[](const std::string& key) const;
  /// Of a list; anything else is a list of one, or of none if it is blank.
  std::vector<Field> items() const;
  /// Whether it is missing, null, or an empty text, list or object.
  bool is_blank() const;
  bool is_null() const;
  bool is_object() const;
  const std::string& path() const { return path_; }

  /// A text, number or flag as it is written; empty if it is null. Throws for a list or an object.
  std::string raw() const;
  /// The same, with each `$name` as `${name}`.
  std::string text() const;
  /// The items that are not blank.
  Strings texts() const;
  bool flag() const;

  /// Counts it as read, with all that it holds.
  void ignore() const;
  /// The same for these keys of it.
  void ignore(const Strings& keys) const;
  /// The paths of what it holds that is neither blank nor read.
  Strings unread() const;

 private:
  struct Document;
  struct Place;
  Field(Place place, std::string path);

  std::shared_ptr<const Place> place_;
  std::string path_;
};

}  // namespace dimsmith::datax
