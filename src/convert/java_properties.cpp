#include "convert/java_properties.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace dimsmith {
namespace {

std::string utf8(unsigned code) {
  const auto tail = [&](unsigned shift) {
    return static_cast<char>(0x80U | (code >> shift & 63U));
  };
  if (code < 0x80) return {static_cast<char>(code)};
  if (code < 0x800) return {static_cast<char>(0xC0U | code >> 6U), tail(0)};
  if (code < 0x10000) return {static_cast<char>(0xE0U | code >> 12U), tail(6), tail(0)};
  return {static_cast<char>(0xF0U | code >> 18U), tail(12), tail(6), tail(0)};
}

unsigned code_unit(std::string_view text, size_t& at) {
  unsigned code = 0;
  const std::string_view digits = text.substr(std::min(at + 1, text.size()), 4);
  if (std::from_chars(digits.begin(), digits.end(), code, 16).ptr != digits.begin() + 4) {
    fail("\\u needs four hexadecimal digits");
  }
  at += 4;
  return code;
}

std::string without_escapes(std::string_view text) {
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at)
    plain += text[at] == '\\' && at + 1 < text.size() ? java_escape(text, ++at)
                                                      : std::string(1, text[at]);
  return plain;
}

/// Lines that end in a backslash are joined to the next. Comments and empty lines are left out.
Strings logical_lines(std::string_view text) {
  Strings lines;
  bool continues = false;
  for (std::string& line : split(replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n"), '\n')) {
    line.erase(0, line.find_first_not_of(" \t\f"));
    if (!continues && (line.empty() || line.front() == '#' || line.front() == '!')) continue;
    if (!continues) lines.emplace_back();
    continues = (line.size() - (line.find_last_not_of('\\') + 1)) % 2 == 1;
    lines.back().append(line, 0, line.size() - (continues ? 1 : 0));
  }
  return lines;
}

}  // namespace

std::string java_escape(std::string_view text, size_t& at) {
  if (text[at] != 'u') {
    const size_t letter = std::string_view("tnrf").find(text[at]);
    return {letter == std::string_view::npos ? text[at] : std::string_view("\t\n\r\f")[letter]};
  }
  const unsigned code = code_unit(text, at);
  if (code >> 10U != 0x36 || text.substr(at + 1, 2) != "\\u") return utf8(code);
  at += 2;
  return utf8(0x10000 + ((code & 0x3FFU) << 10U) + (code_unit(text, at) & 0x3FFU));
}

std::map<std::string, std::string> parse_java_properties(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  if (contains(text, {"\0", 1})) fail("this is not UTF-8 text; save the file as UTF-8");
  std::map<std::string, std::string> values;
  for (const std::string_view line : logical_lines(text)) {
    size_t end = 0;
    while (end < line.size() && !contains("=: \t\f", line.substr(end, 1)))
      end += line[end] == '\\' ? 2 : 1;
    const auto from_first_word = [](std::string_view rest) {
      return rest.substr(std::min(rest.find_first_not_of(" \t\f"), rest.size()));
    };
    std::string_view value = from_first_word(line.substr(std::min(end, line.size())));
    if (value.starts_with('=') || value.starts_with(':')) value = from_first_word(value.substr(1));
    values[without_escapes(line.substr(0, end))] = without_escapes(value);
  }
  return values;
}

}  // namespace dimsmith
