#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/text.h"

namespace dimsmith {

/// An element of a project file that is being made. Its values and its text are as the project
/// reader takes them: `${NAME}` is a variable, so pass other people's text through literally().
struct Tag {
  std::string name;
  std::vector<std::pair<std::string, std::string>> attributes;  ///< Empty ones are left out.
  std::string text;
  std::vector<Tag> children;
  Strings comments;  ///< Written above it.

  /// Adds the attribute, or replaces its value.
  Tag& set(const std::string& attribute, std::string value);
  /// Empty if it has no such attribute.
  std::string get(std::string_view attribute) const;

  bool operator==(const Tag&) const = default;
};

/// The same text, in which no `${` starts a variable.
std::string literally(std::string_view text);

/// Indented by `depth` levels, and ending in a line break. `text` stands on lines of its own if it
/// has several, and each is indented only if `text` has no line break inside quotes.
std::string to_xml(const Tag& tag, size_t depth = 0);

}  // namespace dimsmith
