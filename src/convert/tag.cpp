#include "convert/tag.h"

#include <algorithm>

#include <fmt/core.h>

namespace dimsmith {
namespace {

constexpr size_t kLineLength = 100;

std::string attribute_text(const std::string& name, std::string_view value) {
  std::string escaped = replace_all(replace_all(value, "&", "&amp;"), "<", "&lt;");
  escaped = replace_all(replace_all(escaped, "\"", "&quot;"), "\r", "&#13;");
  return fmt::format("{}=\"{}\"", name, escaped);
}

std::string comment_text(std::string text) {
  while (contains(text, "--")) text = replace_all(text, "--", "- -");
  return fmt::format("<!-- {} -->", text);
}

/// Indenting a line that continues a quoted string would change that string.
bool may_indent(std::string_view text) {
  return std::ranges::all_of(split(text, '\n'), [](const std::string& line) {
    const auto is_paired = [&](char quote) { return std::ranges::count(line, quote) % 2 == 0; };
    return std::ranges::all_of(std::string_view("'\"`"), is_paired) && !contains(line, "\\'") &&
           !contains(line, "$$");
  });
}

std::string content_text(std::string text, const std::string& margin) {
  if (contains(text, "\n")) {
    if (may_indent(text)) text = replace_all(text, "\n", "\n  " + margin);
    text = fmt::format("\n  {0}{1}\n{0}", margin, text);
  }
  if (text.find_first_of("<&") == std::string::npos && !contains(text, "]]>")) return text;
  return fmt::format("<![CDATA[{}]]>", replace_all(text, "]]>", "]]]]><![CDATA[>"));
}

std::string start_tag(const Tag& tag, const std::string& margin) {
  std::string xml = margin + "<" + tag.name;
  const size_t hanging = xml.size();
  size_t column = hanging;
  for (const auto& [name, value] : tag.attributes) {
    if (value.empty()) continue;
    const std::string attribute = " " + attribute_text(name, value);
    if (column > hanging && column + attribute.size() > kLineLength) {
      xml += "\n" + std::string(hanging, ' ');
      column = hanging;
    }
    xml += attribute;
    column += attribute.size();
  }
  return xml;
}

}  // namespace

Tag& Tag::set(const std::string& attribute, std::string value) {
  auto found = std::ranges::find(attributes, attribute, &decltype(attributes)::value_type::first);
  if (found == attributes.end()) found = attributes.insert(found, {attribute, ""});
  found->second = std::move(value);
  return *this;
}

std::string Tag::get(std::string_view attribute) const {
  for (const auto& [key, value] : attributes) {
    if (key == attribute) return value;
  }
  return "";
}

std::string literally(std::string_view text) { return replace_all(text, "${", "$${"); }

std::string to_xml(const Tag& tag, size_t depth) {
  const std::string margin(2 * depth, ' ');
  std::string xml;
  for (const std::string& comment : tag.comments) xml += margin + comment_text(comment) + "\n";
  xml += start_tag(tag, margin);
  if (tag.text.empty() && tag.children.empty()) return xml + "/>\n";
  xml += ">" + content_text(tag.text, margin);
  if (!tag.children.empty()) {
    xml += "\n";
    for (const Tag& child : tag.children) xml += to_xml(child, depth + 1);
    xml += margin;
  }
  return xml + "</" + tag.name + ">\n";
}

}  // namespace dimsmith
