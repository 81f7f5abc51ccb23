#include "project/element.h"

#include "data/schema.h"
#include "project/xml_file.h"

namespace dimsmith {
namespace {

/// What editors add to find a schema.
bool is_schema_hint(pugi::xml_node node, std::string_view attribute) {
  return node.parent() == node.root() &&
         (attribute == "xmlns:xsi" || attribute == "xsi:noNamespaceSchemaLocation");
}

void refuse_text(const XmlFile& file, pugi::xml_node node, std::string_view place) {
  const std::string_view text = node.value();
  if (trim(text).empty()) return;
  throw file.source.error(file.offset(trim(text).data()), fmt::format("stray text {}", place));
}

}  // namespace

std::string suggest(std::string_view word, const Strings& candidates) {
  std::string nearest = did_you_mean(word, candidates);
  return !nearest.empty() || candidates.empty() ? nearest : "; expected " + join(candidates);
}

Element Element::open(const fs::path& folder, const fs::path& path, std::string_view name,
                      Variables& variables) {
  const auto file = std::make_shared<const XmlFile>(folder, path, variables);
  const pugi::xml_node root = file->document.document_element();
  for (const pugi::xml_node node : file->document) {
    refuse_text(*file, node, fmt::format("outside <{}>", name));
    if (node.type() == pugi::node_element && (node != root || node.name() != name)) {
      throw file->source.error(file->offset(node.name()),
                               fmt::format("this file must hold one <{}> and nothing else", name));
    }
  }
  if (!root) throw file->source.error(0, fmt::format("the file has no <{}>", name));
  return {file, root.internal_object()};
}

void Element::read_all_but_children(const std::vector<Attribute>& attributes,
                                    const std::vector<Child>& children) {
  const pugi::xml_node node(node_);
  check_attributes(attributes);
  check_children(children);
  for (const pugi::xml_node part : node)
    refuse_text(*file_, part, fmt::format("in <{}>", node.name()));
  take(attributes);
}

void Element::read_in_order(const std::vector<Attribute>& attributes,
                            const std::vector<Child>& children) {
  read_all_but_children(attributes, children);
  for (const pugi::xml_node child : pugi::xml_node(node_)) {
    if (child.type() != pugi::node_element) continue;
    Element element(file_, child.internal_object());
    find_named(children, child.name())->take(element);
  }
}

void Element::read(const std::vector<Attribute>& attributes, const std::vector<Child>& children) {
  const pugi::xml_node node(node_);
  read_all_but_children(attributes, children);
  for (const Child& kind : children) {
    for (const pugi::xml_node child : node.children(kind.name.c_str())) {
      Element element(file_, child.internal_object());
      if (kind.count == Child::Count::AtMostOne && child != node.child(child.name())) {
        throw element.error("", fmt::format("<{}> takes only one <{}>", node.name(), kind.name));
      }
      kind.take(element);
    }
  }
}

LocatedText Element::read_text(const std::vector<Attribute>& attributes) {
  check_attributes(attributes);
  check_children({});
  take(attributes);
  return file_->text_of(pugi::xml_node(node_));
}

void Element::check_attributes(const std::vector<Attribute>& attributes) const {
  const pugi::xml_node node(node_);
  const Strings known = names_of(attributes);
  for (const pugi::xml_attribute attribute : node.attributes()) {
    const std::string name = attribute.name();
    if (!dimsmith::has(known, name) && !is_schema_hint(node, name)) {
      throw error(name, fmt::format("<{}> has no attribute {}{}", node.name(), show_value(name),
                                    suggest(name, known)));
    }
    if (attribute != node.attribute(attribute.name())) {
      throw file_->source.error(file_->offset(attribute.name()),
                                fmt::format("'{}' is given twice", name));
    }
  }
}

void Element::check_children(const std::vector<Child>& children) const {
  const pugi::xml_node node(node_);
  const Strings known = names_of(children);
  for (const pugi::xml_node child : node) {
    if (child.type() != pugi::node_element || dimsmith::has(known, child.name())) continue;
    throw file_->source.error(file_->offset(child.name()),
                              fmt::format("<{}> has no element {}{}", node.name(),
                                          show_value(child.name()), suggest(child.name(), known)));
  }
}

void Element::take(const std::vector<Attribute>& attributes) {
  const pugi::xml_node node(node_);
  for (const Attribute& attribute : attributes) {
    const pugi::xml_attribute given = node.attribute(attribute.name.c_str());
    if (!given && attribute.required) {
      throw error("", fmt::format("<{}> needs '{}'", node.name(), attribute.name));
    }
    try {
      if (given && !attribute.take(*this, file_->value_of(given))) unknown_.insert(attribute.name);
    } catch (const Error& problem) {
      if (problem.cause() == Error::Cause::Usage) throw;
      throw error(attribute.name, problem.what());
    }
  }
}

bool Element::has(const std::string& attribute) const {
  return !pugi::xml_node(node_).attribute(attribute.c_str()).empty();
}

const fs::path& Element::folder() const { return file_->folder; }
const fs::path& Element::path() const { return file_->path; }
Variables& Element::variables() const { return file_->variables; }

size_t Element::offset(const std::string& attribute) const {
  const pugi::xml_node node(node_);
  return file_->offset(has(attribute) ? node.attribute(attribute.c_str()).name() : node.name());
}

std::string Element::origin(const std::string& attribute) const {
  return file_->source.origin(offset(attribute));
}

Error Element::error(const std::string& attribute, std::string_view message) const {
  return file_->source.error(offset(attribute), message);
}

void Element::forbid(const Strings& attributes, std::string_view reason) const {
  for (const std::string& attribute : attributes) {
    if (has(attribute)) throw error(attribute, fmt::format("'{}' {}", attribute, reason));
  }
}

}  // namespace dimsmith
