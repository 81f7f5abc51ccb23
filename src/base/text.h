#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dimsmith {

using Strings = std::vector<std::string>;

/// Letter case and white space are ASCII's in all of these.
std::string to_lower(std::string_view text);
bool equals_ignoring_case(std::string_view a, std::string_view b);
std::string_view trim(std::string_view text);

bool contains(std::string_view text, std::string_view part);
/// Where `word` first stands in `text`, in any letter case, with no letter, digit or `_` beside it.
size_t find_word(std::string_view text, std::string_view word);
bool has(const Strings& list, std::string_view item);
Strings split(std::string_view text, char separator);
std::string join(const Strings& parts, std::string_view separator = ", ");
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

/// `text` between two `mark`s, with each mark inside doubled, as standard SQL quotes.
std::string enclose(std::string_view text, char mark);

/// A user's value for a message: quoted, on one line, and cut short if long.
std::string show_value(std::string_view value);

inline std::string show_value_or_null(const std::optional<std::string>& value) {
  return value ? show_value(*value) : "NULL";
}

/// "1 row", "2 rows".
std::string count_of(uint64_t count, std::string_view noun);

/// "; did you mean 'x'?" for the candidate nearest to `word`, or nothing if none is near.
std::string did_you_mean(std::string_view word, const Strings& candidates);

/// The number that the whole of `text` spells, if `Number` holds it.
template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

/// One string for each item.
template <typename Items, typename Spell>
Strings spell_each(const Items& items, Spell spell) {
  Strings spelled;
  for (const auto& item : items) spelled.emplace_back(spell(item));
  return spelled;
}

}  // namespace dimsmith
