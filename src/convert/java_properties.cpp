#include "convert/java_properties.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"

namespace dimsmith {
namespace {

std::string unescaped(std::string_view text) {
  constexpr std::string_view kLetters = "tnrf";
  constexpr size_t kCodeSize = std::string_view("\\u0000").size();
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at).starts_with("\\u")) {
      // A run of them is read at once, since a letter may take two.
      size_t end = at;
      while (text.substr(std::min(end, text.size())).starts_with("\\u")) end += kCodeSize;
      const auto letters =
          nlohmann::json::parse(enclose(text.substr(at, end - at), '"'), nullptr, false);
      if (!letters.is_string()) fail("\\u must have four hexadecimal digits after it");
      plain += letters.get<std::string>();
      at = end - 1;
    } else if (text[at] != '\\') {
      plain += text[at];
    } else if (++at < text.size()) {
      plain +=
          contains(kLetters, text.substr(at, 1)) ? "\t\n\r\f"[kLetters.find(text[at])] : text[at];
    }
  }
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
    values[unescaped(line.substr(0, end))] = unescaped(value);
  }
  return values;
}

}  // namespace dimsmith
