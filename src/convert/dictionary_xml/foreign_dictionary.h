#pragma once

#include <optional>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "convert/dictionary_xml/config_node.h"

namespace dimsmith::dictionary_xml {

struct ForeignColumn {
  enum class Role { Key, RangeStart, RangeEnd, Attribute };

  Role role = Role::Attribute;
  std::string name;
  std::string type;
  std::string expression;  ///< In the source's dialect.
  Tag rule;                ///< Its <attribute>, without the expression.
  bool needs_rule = true;
};

/// A <dictionary> of ClickHouse's on its way to becoming one of ours.
struct ForeignDictionary {
  NewProject& project;
  fs::path file;
  std::string name;
  std::string timezone;                ///< In which ClickHouse reads the source's date-times.
  std::vector<ForeignColumn> columns;  ///< In the order in which a source gives them.
  bool is_lazy = false;

  Tag tag{.name = "dictionary"};
  std::optional<Tag> transform;  ///< That it is `from`, if it cannot read the source itself.

  void note(const std::string& text) const {
    project.note(fmt::format("dictionary {}: {}", name, text));
  }
};

/// Makes the dictionary read the one child of <source>. Throws for what cannot be translated.
void add_source(ForeignDictionary& dictionary, const ConfigNode& source);

}  // namespace dimsmith::dictionary_xml
