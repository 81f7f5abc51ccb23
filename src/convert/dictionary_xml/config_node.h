#pragma once

#include <memory>
#include <string>
#include <vector>

#include "convert/new_project.h"

namespace pugi {
struct xml_node_struct;
}

namespace dimsmith::dictionary_xml {

/// An element of a ClickHouse config, which need not exist. The file remembers which elements were
/// read, so that none is dropped unseen.
class ConfigNode {
 public:
  /// The root, with each `incl` filled in. What cannot be becomes a refusal.
  static ConfigNode open(const fs::path& file, NewProject& project);

  explicit operator bool() const { return node_ != nullptr; }
  std::string name() const;
  ConfigNode operator[](const char* child) const;
  /// Its elements whose names start so, which is how ClickHouse looks for repeated ones.
  std::vector<ConfigNode> all(std::string_view prefix = {}) const;

  /// Its text as it is, or the `${VARIABLE}` of its `from_env`.
  std::string raw() const;
  /// The same trimmed, and as a project file takes it.
  std::string text() const;
  /// The same. Throws for `from_env`, since a variable in SQL is a value.
  std::string sql() const;
  bool flag() const;

  /// Counts these children as read, with all that they hold.
  void ignore(const Strings& children) const;
  /// The paths of the elements in it that were not read.
  Strings unread() const;
  /// Those just before it and inside it that no earlier call gave.
  Strings take_comments() const;

 private:
  struct Document;
  ConfigNode(std::shared_ptr<Document> document, pugi::xml_node_struct* node)
      : document_(std::move(document)), node_(node) {}

  std::shared_ptr<Document> document_;
  pugi::xml_node_struct* node_;
};

}  // namespace dimsmith::dictionary_xml
