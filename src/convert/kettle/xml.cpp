#include "convert/kettle/xml.h"

#include "base/error.h"
#include "base/text.h"
#include "convert/foreign_file.h"

namespace dimsmith::kettle {

Xml Xml::open(const fs::path& file, const std::string& root) {
  const auto document = std::make_shared<const pugi::xml_document>(
      read_foreign_xml(file, pugi::parse_default | pugi::parse_ws_pcdata_single));
  const pugi::xml_node node = document->child(root.c_str());
  if (!node) fail("it holds no <{}>", root);
  return {document, node.internal_object()};
}

Xml Xml::child(const std::string& path) const {
  return {document_, pugi::xml_node(node_).first_element_by_path(path.c_str()).internal_object()};
}

std::vector<Xml> Xml::all(const std::string& path) const {
  std::vector<Xml> found;
  for (pugi::xml_node node(child(path).node_); !node.empty();
       node = node.next_sibling(node.name())) {
    found.push_back({document_, node.internal_object()});
  }
  return found;
}

std::string Xml::text(const std::string& path) const {
  return replace_all(pugi::xml_node(child(path).node_).text().get(), "\r\n", "\n");
}

bool Xml::flag(const std::string& path, bool absent) const {
  const std::string value = to_lower(trim(text(path)));
  return value.empty() ? absent : has({"y", "t", "yes", "true"}, value);
}

}  // namespace dimsmith::kettle
