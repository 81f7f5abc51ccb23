#include "connectors/clickhouse/type_spelling.h"

#include <algorithm>

namespace dimsmith::clickhouse {
namespace {

/// The place after the character at `at`, or after the quotation or the brackets that it opens.
size_t step(std::string_view text, size_t at) {
  const char first = text[at++];
  if (first == '(') {
    while (at < text.size() && text[at] != ')') at = step(text, at);
  } else if (first == '\'' || first == '`') {
    while (at < text.size() && text[at] != first) at += text[at] == '\\' ? 2 : 1;
  } else {
    return at;
  }
  return std::min(at + 1, text.size());
}

/// The first `wanted` outside of quotations and brackets, or the text's size.
size_t find_outermost(std::string_view text, char wanted) {
  size_t at = 0;
  while (at < text.size() && text[at] != wanted) at = step(text, at);
  return at;
}

std::string unquoted(std::string_view name) {
  if (!name.starts_with('`')) return std::string(name);
  std::string plain;
  for (size_t at = 1; at + 1 < name.size(); ++at) plain += name[name[at] == '\\' ? ++at : at];
  return plain;
}

}  // namespace

SpelledType::SpelledType(std::string_view spelling) : head(spelling.substr(0, spelling.find('('))) {
  if (head.size() == spelling.size()) return;
  std::string_view inside = spelling.substr(head.size() + 1, spelling.size() - head.size() - 2);
  while (!inside.empty()) {
    const size_t comma = find_outermost(inside, ',');
    std::string_view argument = trim(inside.substr(0, comma));
    const size_t space = find_outermost(argument, ' ');
    const bool is_named = (head == "Tuple" || head == "Nested") && space < argument.size();
    names.push_back(is_named ? unquoted(argument.substr(0, space)) : "");
    if (is_named) argument.remove_prefix(space + 1);
    arguments.emplace_back(argument);
    inside.remove_prefix(std::min(comma + 1, inside.size()));
  }
}

std::string on_one_line(std::string_view spelling) {
  std::string joined;
  for (const std::string& line : split(spelling, '\n')) {
    joined.append(joined.ends_with(',') ? " " : "").append(trim(line));
  }
  return joined;
}

std::string without_low_cardinality(std::string_view spelling) {
  constexpr std::string_view kWrapper = "LowCardinality(";
  std::string bare(spelling);
  for (size_t at = 0; at < bare.size();) {
    if (std::string_view(bare).substr(at).starts_with(kWrapper)) {
      bare.erase(step(bare, at + kWrapper.size() - 1) - 1, 1).erase(at, kWrapper.size());
    } else {
      at = bare[at] == '(' ? at + 1 : step(bare, at);
    }
  }
  return bare;
}

}  // namespace dimsmith::clickhouse
