#include "convert/dictionary_xml/config_node.h"

#include <algorithm>
#include <optional>
#include <set>

#include "base/error.h"
#include "convert/foreign_file.h"

namespace dimsmith::dictionary_xml {
namespace {

constexpr unsigned kParsing =
    pugi::parse_default | pugi::parse_comments | pugi::parse_ws_pcdata_single;

class Includes {
 public:
  Includes(const fs::path& file, pugi::xml_node root, NewProject& project)
      : file_(file), project_(project) {
    const std::string stated(trim(root.child_value("include_from")));
    source_ = project.locate(stated.empty() ? "/etc/metrika.xml" : stated, file.parent_path());
  }

  void fill_in(pugi::xml_node node, int depth) {
    constexpr size_t kLargest = size_t{32} << 20U;
    size_ += sizeof("<a/>") + std::string_view(node.value()).size();
    if (depth > 100 || size_ > kLargest)
      fail("its 'incl' substitutions go beyond the limit of 100 levels or 32 MiB");
    if (!node.attribute("from_zk").empty()) refuse(node, "'from_zk' is not supported");
    if (!node.attribute("incl").empty() && !include(node)) return;
    for (const pugi::xml_node child : std::vector<pugi::xml_node>(node.begin(), node.end()))
      fill_in(child, depth + 1);
    if (std::string_view(node.name()) != "include") return;
    while (!node.first_child().empty()) node.parent().insert_move_before(node.first_child(), node);
    node.parent().remove_child(node);
  }

 private:
  void refuse(pugi::xml_node node, const std::string& why) const {
    project_.refuse(file_.string(), fmt::format("<{}>: {}", node.name(), why));
  }

  /// False if the element has gone.
  bool include(pugi::xml_node node) {
    const std::string name = node.attribute("incl").value();
    if (!substitutions_ && fs::exists(source_)) {
      substitutions_ =
          with_context(source_.string(), [&] { return read_foreign_xml(source_, kParsing); });
    }
    const pugi::xml_node found =
        substitutions_ ? substitutions_->document_element().child(name.c_str()) : pugi::xml_node();
    // Without the file there is no telling whether the server finds it.
    if (found.empty() && substitutions_ && !node.attribute("optional").empty())
      return !node.parent().remove_child(node);
    if (found.empty()) {
      refuse(node,
             fmt::format(
                 "incl={} is not in {}; name the file in <include_from>, or move it with --map",
                 show_value(name), source_.string()));
    }
    if (!node.attribute("replace").empty()) node.remove_children();
    for (const pugi::xml_node part : found) node.append_copy(part);
    for (const pugi::xml_attribute each : found.attributes()) node.append_copy(each);
    return true;
  }

  const fs::path& file_;
  NewProject& project_;
  fs::path source_;
  std::optional<pugi::xml_document> substitutions_;
  size_t size_ = 0;
};

void add_comments(pugi::xml_node node, std::set<pugi::xml_node>& taken, Strings& comments) {
  if (node.type() == pugi::node_comment && taken.insert(node).second && !trim(node.value()).empty())
    comments.emplace_back(trim(node.value()));
  for (const pugi::xml_node child : node) add_comments(child, taken, comments);
}

}  // namespace

struct ConfigNode::Document {
  pugi::xml_document xml;
  std::set<pugi::xml_node> read;
};

ConfigNode ConfigNode::open(const fs::path& file, NewProject& project) {
  const auto document = std::make_shared<Document>(Document{read_foreign_xml(file, kParsing)});
  const pugi::xml_node root = document->xml.document_element();
  Includes(file, root, project).fill_in(root, 0);
  return {document, document->xml.document_element().internal_object()};
}

std::string ConfigNode::name() const { return pugi::xml_node(node_).name(); }

ConfigNode ConfigNode::operator[](const char* child) const {
  return {document_, pugi::xml_node(node_).child(child).internal_object()};
}

std::vector<ConfigNode> ConfigNode::all(std::string_view prefix) const {
  std::vector<ConfigNode> found;
  for (const pugi::xml_node child : pugi::xml_node(node_)) {
    if (child.type() != pugi::node_element || !std::string_view(child.name()).starts_with(prefix))
      continue;
    found.push_back({document_, child.internal_object()});
  }
  return found;
}

std::string ConfigNode::raw() const {
  const pugi::xml_node node(node_);
  if (!all().empty()) fail("<{}> must hold a text and no element", name());
  document_->read.insert(node);
  if (const pugi::xml_attribute variable = node.attribute("from_env"))
    return fmt::format("${{{}}}", variable.value());
  std::string text;
  for (const pugi::xml_node part : node) {
    if (part.type() != pugi::node_comment) text += part.value();
  }
  return text;
}

std::string ConfigNode::text() const {
  return pugi::xml_node(node_).attribute("from_env").empty() ? literally(trim(raw())) : raw();
}

std::string ConfigNode::sql() const {
  if (!pugi::xml_node(node_).attribute("from_env").empty())
    fail("'from_env' is not supported on <{}>", name());
  return text();
}

bool ConfigNode::flag() const {
  const std::string value = to_lower(text());
  if (has({"true", "yes", "on", "1"}, value)) return true;
  if (!has({"false", "no", "off", "0", ""}, value)) fail("<{}> must be true or false", name());
  return false;
}

void ConfigNode::ignore(const Strings& children) const {
  for (const ConfigNode& child : all()) {
    if (has(children, child.name())) document_->read.emplace(child.node_);
  }
}

Strings ConfigNode::unread() const {
  Strings paths;
  for (const ConfigNode& child : all()) {
    if (document_->read.contains(pugi::xml_node(child.node_))) continue;
    const std::string tag = "<" + child.name() + ">";
    if (child.all().empty()) paths.push_back(tag);
    for (const std::string& path : child.unread()) paths.push_back(tag + path);
  }
  return paths;
}

Strings ConfigNode::take_comments() const {
  const pugi::xml_node node(node_);
  pugi::xml_node first = node;
  while (first.previous_sibling().type() == pugi::node_comment) first = first.previous_sibling();
  Strings comments;
  for (; first != node; first = first.next_sibling())
    add_comments(first, document_->read, comments);
  add_comments(node, document_->read, comments);
  return comments;
}

}  // namespace dimsmith::dictionary_xml
