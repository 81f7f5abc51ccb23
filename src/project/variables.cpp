#include "project/variables.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>

namespace dimsmith {

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

bool is_variable_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, is_word_character);
}

std::optional<std::vector<SqlText::Piece>> Variables::expand(const LocatedText& source, size_t from,
                                                             size_t to) {
  const std::string_view text = std::string_view(source.text).substr(0, to);
  std::vector<SqlText::Piece> pieces(1);
  bool complete = true;
  for (size_t at = from; at < to;) {
    if (text.substr(at).starts_with("$${")) {
      pieces.back().text += "${";
      at += 3;
    } else if (!text.substr(at).starts_with("${")) {
      pieces.back().text += text[at++];
    } else {
      const size_t close = text.find('}', at);
      const std::string_view inside = text.substr(at + 2, close - at - 2);
      const size_t separator = inside.find(":-");
      const std::string name(inside.substr(0, separator));
      if (close == std::string_view::npos || !is_variable_name(name)) {
        throw source.error(at, "write ${NAME} or ${NAME:-default}, or $${ for a plain ${");
      }
      if (contains(inside, "${")) throw source.error(at, "a default cannot hold a variable");
      std::optional<std::string> value = find(name);
      if (separator != std::string_view::npos && value.value_or("").empty()) {
        value = inside.substr(separator + 2);
      }
      if (!value && !deferred_) {
        defer(source.error(
            at, fmt::format("{0} is not set; export it or pass --param {0}=VALUE", name)));
      }
      complete = complete && value;
      pieces.push_back({value.value_or(""), true});
      pieces.emplace_back();
      at = close + 1;
    }
  }
  if (!complete) return std::nullopt;
  return pieces;
}

std::optional<std::string> Variables::find(const std::string& name) const {
  if (parameters_.contains(name)) return parameters_.at(name);
  if (!reads_environment_) return std::nullopt;
  if (const char* value = std::getenv(name.c_str())) return value;
  return std::nullopt;
}

void Variables::defer(const Error& error) {
  if (!deferred_) deferred_ = error;
}

std::optional<Error> Variables::take_deferred() { return std::exchange(deferred_, std::nullopt); }

}  // namespace dimsmith
