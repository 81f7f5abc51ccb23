#include "project/xml_file.h"

#include <algorithm>

namespace dimsmith {
namespace {

constexpr std::string_view kCdataHint = "put SQL that holds < or & inside <![CDATA[ ... ]]>";

bool is_reference(std::string_view text) {
  constexpr size_t kLongest = 10;
  const size_t end = text.substr(0, kLongest + 1).find(';');
  if (end == std::string_view::npos) return false;
  const std::string_view name = text.substr(1, end - 1);
  if (!name.starts_with('#')) return has({"lt", "gt", "amp", "quot", "apos"}, name);
  const bool hex = name.starts_with("#x");
  unsigned code = 0;
  const char* stop =
      std::from_chars(name.begin() + (hex ? 2 : 1), name.end(), code, hex ? 16 : 10).ptr;
  return stop == name.end() && code != 0 && code <= 0x10FFFF;
}

/// pugixml lets a bare & pass, and a < in an attribute. No other tool would read such a file.
void check_escapes(const ProjectFile& source, size_t from, char terminator) {
  const std::string_view text = source.text();
  for (size_t at = from; at < text.size() && text[at] != terminator; ++at) {
    if (text[at] == '<') throw source.error(at, "write < as &lt; in an attribute");
    if (text[at] == '&' && !is_reference(text.substr(at))) {
      throw source.error(at, terminator == '<' ? fmt::format("write & as &amp;, or {}", kCdataHint)
                                               : "write & as &amp; in an attribute");
    }
  }
}

/// The first < that opens no comment or CDATA in the <select> around `offset`, if there is one.
size_t bare_less_than(std::string_view text, size_t offset) {
  size_t at = text.rfind("<select>", offset);
  while (at != std::string_view::npos && (at = text.find('<', at + 1)) <= offset) {
    const std::string_view rest = text.substr(at);
    if (rest.starts_with("</")) break;
    if (!rest.starts_with("<!")) return at;
    at = text.find(rest.starts_with("<!--") ? "-->" : "]]>", at);
  }
  return std::string_view::npos;
}

/// The place in the file of the byte `index` of a text that starts at `start` there.
size_t locate(std::string_view file, size_t start, size_t index, bool has_references) {
  for (; index > 0 && start < file.size(); --index, ++start) {
    if (has_references && file[start] == '&') start = std::min(file.find(';', start), file.size());
  }
  return start;
}

}  // namespace

XmlFile::XmlFile(const fs::path& project_folder, const fs::path& file_path,
                 Variables& project_variables)
    : folder(project_folder),
      path(file_path),
      variables(project_variables),
      source(folder, path),
      buffer(source.text() + "\n") {
  // Line breaks in attributes are kept, or a "--" comment in a query would swallow what follows.
  constexpr unsigned kOptions =
      pugi::parse_cdata | pugi::parse_escapes | pugi::parse_ws_pcdata | pugi::parse_fragment;
  const pugi::xml_parse_result result =
      document.load_buffer_inplace(buffer.data(), buffer.size(), kOptions, pugi::encoding_utf8);
  if (!result) {
    const auto at = static_cast<size_t>(result.offset);
    if (const size_t bare = bare_less_than(source.text(), at); bare != std::string_view::npos) {
      throw source.error(bare, fmt::format("write < as &lt;, or {}", kCdataHint));
    }
    throw source.error(at, fmt::format("malformed XML: {}", to_lower(result.description())));
  }
  document.find_node([&](pugi::xml_node node) {
    if (node.type() == pugi::node_pcdata) check_escapes(source, offset(node.value()), '<');
    for (const pugi::xml_attribute attribute : node.attributes()) {
      const size_t start = offset(attribute.value());
      check_escapes(source, start, source.text()[start - 1]);
    }
    return false;
  });
  source.set_well_formed();
}

LocatedText XmlFile::value_of(pugi::xml_attribute attribute) const {
  return {attribute.value(), [this, attribute](size_t index, std::string_view message) {
            return source.error(locate(source.text(), offset(attribute.value()), index, true),
                                message);
          }};
}

LocatedText XmlFile::text_of(pugi::xml_node element) const {
  LocatedText located;
  for (const pugi::xml_node part : element) located.text += part.value();
  located.error = [this, element](size_t index, std::string_view message) {
    for (const pugi::xml_node part : element) {
      const size_t size = std::string_view(part.value()).size();
      if (index < size) {
        const bool escaped = part.type() == pugi::node_pcdata;
        return source.error(locate(source.text(), offset(part.value()), index, escaped), message);
      }
      index -= size;
    }
    return source.error(offset(element.name()), message);
  };
  return located;
}

}  // namespace dimsmith
