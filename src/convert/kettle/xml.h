#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/files.h"

namespace pugi {
struct xml_node_struct;
}

/// Reading Pentaho Data Integration's files.
namespace dimsmith::kettle {

/// An element of a Kettle file, which it keeps alive. A path is like "fields/date/from". An element
/// that is absent reads as an empty one.
class Xml {
 public:
  Xml() = default;
  /// The root. Throws unless it has that name.
  static Xml open(const fs::path& file, const std::string& root);

  bool exists() const { return node_ != nullptr; }
  Xml child(const std::string& path) const;
  /// Each element that has the path's last name.
  std::vector<Xml> all(const std::string& path) const;
  /// With its spaces, and with "\n" for each line end. An empty path gives this element's.
  std::string text(const std::string& path = "") const;
  /// Whether the text is Y, T, yes or true; `absent` if there is none.
  bool flag(const std::string& path, bool absent = false) const;

 private:
  Xml(std::shared_ptr<const void> document, pugi::xml_node_struct* node)
      : document_(std::move(document)), node_(node) {}

  std::shared_ptr<const void> document_;
  pugi::xml_node_struct* node_ = nullptr;
};

}  // namespace dimsmith::kettle
