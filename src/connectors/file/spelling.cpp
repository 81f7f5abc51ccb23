#include "connectors/file/spelling.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

namespace dimsmith::spelling {
namespace {

constexpr std::array<std::string_view, 12> kMonths = {
    "january", "february", "march",     "april",   "may",      "june",
    "july",    "august",   "september", "october", "november", "december"};
constexpr std::array<std::string_view, 7> kWeekdays = {
    "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};
constexpr std::array<std::string_view, 5> kNeutralGroupMarks = {" ", "'", "\u00a0", "\u202f",
                                                                "\u2019"};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

template <typename Test>
std::string_view take_while(std::string_view& text, Test test) {
  size_t length = 0;
  while (length < text.size() && test(text[length])) ++length;
  const std::string_view taken = text.substr(0, length);
  text.remove_prefix(length);
  return taken;
}

std::string_view take_digits(std::string_view& text) {
  return take_while(text, [](char c) { return is_digit(c); });
}

template <typename Prefix>
bool skip(std::string_view& text, Prefix prefix) {
  if (!text.starts_with(prefix)) return false;
  if constexpr (std::is_same_v<Prefix, char>) {
    text.remove_prefix(1);
  } else {
    text.remove_prefix(std::string_view(prefix).size());
  }
  return true;
}

std::string_view without_trailing_zeros(std::string_view digits) {
  return digits.substr(0, digits.find_last_not_of('0') + 1);
}

/// Moves the groups of three digits that follow from `text` to `digits`.
bool take_groups(std::string_view& text, std::string_view mark, std::string& digits) {
  if (digits.empty() || digits.size() > 3 || digits[0] == '0') return false;
  const size_t before = digits.size();
  for (std::string_view rest = text; skip(rest, mark); text = rest) {
    const std::string_view group = take_digits(rest);
    if (group.size() != 3) break;
    digits += group;
  }
  return digits.size() > before;
}

/// Fills in `number` from digits whose point comes after the first `point` of them.
void place_point(std::string& digits, ptrdiff_t point, bool negative, Number& number) {
  if (point < 1) digits.insert(0, 1 - std::exchange(point, 1), '0');
  if (point > std::ssize(digits)) digits.resize(point, '0');
  const size_t zeros = std::min<size_t>(digits.find_first_not_of('0'), point - 1);
  digits.erase(0, zeros);
  number.whole_digits = point - zeros;
  number.fraction_digits =
      without_trailing_zeros(std::string_view(digits).substr(number.whole_digits)).size();
  digits.resize(number.whole_digits + number.fraction_digits);
  if (number.fraction_digits > 0) digits.insert(number.whole_digits, 1, '.');
  if (negative) digits.insert(0, 1, '-');
  number.plain = digits;
}

std::optional<Number> read_any_number(std::string_view text, char decimal, std::string& digits) {
  constexpr int kLargestExponent = 400;
  // Accountants write -5 as (5) or 5-.
  const bool booked = (text.ends_with(')') && skip(text, '(')) || text.ends_with('-');
  if (booked) text.remove_suffix(1);
  const bool negative = booked || skip(text, '-') || skip(text, "\u2212");
  Number number{.like_a_code = !negative && skip(text, '+')};
  digits = take_digits(text);
  number.like_a_code |= digits.size() > 1 && digits[0] == '0';
  number.marked = take_groups(text, decimal == '.' ? "," : ".", digits);
  const bool spaced = std::ranges::any_of(
      kNeutralGroupMarks, [&](std::string_view mark) { return take_groups(text, mark, digits); });
  ptrdiff_t point = std::ssize(digits);
  const bool has_point = skip(text, decimal);
  if (has_point) digits += take_digits(text);
  if (digits.empty()) return std::nullopt;
  number.marked |= has_point;
  number.ends_in_point_zero =
      std::ssize(digits) == point + 1 && digits.back() == '0' && text.empty();
  number.written_whole = !has_point && text.empty();
  number.like_a_code |= has_point ? point == std::ssize(digits) : spaced || booked;
  if (skip(text, 'e') || skip(text, 'E')) {
    const bool down = skip(text, '-');
    const bool has_sign = down || skip(text, '+');
    const std::optional<int> exponent = parse_number<int>(take_digits(text));
    if (!exponent || *exponent > kLargestExponent) return std::nullopt;
    number.like_a_code |= !has_sign && !has_point;
    point += down ? -*exponent : *exponent;
  }
  if (!text.empty()) return std::nullopt;
  place_point(digits, point, negative, number);
  return number;
}

std::string significant_digits(std::string_view number) {
  std::string digits;
  for (const char c : number.substr(0, number.find('e'))) {
    if (is_digit(c) && (c != '0' || !digits.empty())) digits += c;
  }
  return std::string(without_trailing_zeros(digits));
}

/// The 1-based place of the name that `word` spells or shortens, or 0.
template <typename Names>
int place_among(const Names& names, std::string_view word) {
  const auto found = std::ranges::find_if(names, [&](std::string_view name) {
    return word.size() >= 3 && equals_ignoring_case(name.substr(0, word.size()), word);
  });
  return found == names.end() ? 0 : static_cast<int>(found - names.begin()) + 1;
}

std::string_view take_date_part(std::string_view& text) {
  if (text.empty() || is_letter(text[0])) return take_while(text, is_letter);
  const std::string_view digits = take_digits(text);
  for (const std::string_view ordinal : {"st", "nd", "rd", "th"}) skip(text, ordinal);
  return digits;
}

bool skip_date_marks(std::string_view& text) {
  return !take_while(text, [](char c) { return contains(" ,./-", {&c, 1}); }).empty();
}

bool take_date(std::string_view& text, DateOrder order, std::string& out) {
  std::string_view year = take_date_part(text);
  if (place_among(kWeekdays, year) > 0 && skip_date_marks(text)) year = take_date_part(text);
  if (!skip_date_marks(text)) return false;
  std::string_view month = take_date_part(text);
  if (!skip_date_marks(text)) return false;
  std::string_view day = take_date_part(text);
  if (year.size() != 4 || !is_digit(year[0])) {
    std::swap(year, day);
    const bool named = place_among(kMonths, month) > 0 || place_among(kMonths, day) > 0;
    if (!named && order == DateOrder::Unstated) return false;
    if (named ? place_among(kMonths, day) > 0 : order == DateOrder::MonthFirst) {
      std::swap(month, day);
    }
  }
  if (year.size() != 4) return false;
  out = fmt::format("{}-{:02}-{:0>2}", year,
                    parse_number<int>(month).value_or(place_among(kMonths, month)), day);
  return true;
}

bool append_clock(std::string_view text, std::string& out) {
  if (!skip(text, 'T') && !skip_date_marks(text)) return false;
  std::optional<int> hour = parse_number<int>(take_digits(text));
  if (!hour) return false;
  const std::string_view minutes =
      take_while(text, [](char c) { return is_digit(c) || c == ':' || c == '.' || c == ','; });
  if (!skip(text, ' ')) skip(text, "\u202f");
  if (const std::string half = to_lower(text.substr(0, 2)); half == "am" || half == "pm") {
    if (*hour < 1 || *hour > 12) return false;
    hour = *hour % 12 + (half == "pm" ? 12 : 0);
    text = trim(text.substr(2));
  }
  if (text == "UTC" || text == "GMT") text = "Z";
  out += fmt::format(" {:02}{}{}", *hour, replace_all(minutes, ",", "."), text);
  return true;
}

}  // namespace

std::optional<Number> read_number(std::string_view text, char decimal, std::string& buffer) {
  std::string_view rest = text;
  skip(rest, '-');
  const std::string_view whole = take_digits(rest);
  const bool has_point = decimal == '.' && skip(rest, '.');
  const std::string_view fraction = take_digits(rest);
  const bool is_plain = rest.empty() && !whole.empty() && (whole[0] != '0' || whole.size() == 1) &&
                        has_point != fraction.empty();
  if (!is_plain) return read_any_number(text, decimal, buffer);
  const size_t kept = without_trailing_zeros(fraction).size();
  text.remove_suffix(fraction.size() - kept + (has_point && kept == 0 ? 1 : 0));
  return Number{text, whole.size(), kept, has_point, !has_point, fraction == "0"};
}

bool survives_double(const Number& number) {
  if (number.whole_digits + number.fraction_digits <= std::numeric_limits<double>::digits10) {
    return true;
  }
  const std::optional<double> value = parse_number<double>(number.plain);
  return value && significant_digits(fmt::format("{}", *value)) == significant_digits(number.plain);
}

std::optional<std::string_view> to_iso_time(std::string_view text, DateOrder order,
                                            std::string& buffer) {
  const bool has_iso_date = text.size() >= 10 && text[4] == '-' && text[7] == '-';
  if (has_iso_date &&
      (text.size() == 10 ? is_digit(text[9]) : text.size() == 19 && text[16] == ':')) {
    return text;
  }
  if (!take_date(text, order, buffer)) return std::nullopt;
  if (!text.empty() && !append_clock(text, buffer)) return std::nullopt;
  return buffer;
}

std::optional<bool> read_bool(std::string_view text) {
  if (equals_ignoring_case(text, "true")) return true;
  if (equals_ignoring_case(text, "false")) return false;
  return std::nullopt;
}

}  // namespace dimsmith::spelling
