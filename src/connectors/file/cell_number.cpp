#include "connectors/file/cell_number.h"

#include <cmath>

#include "base/error.h"
#include "connectors/file/spelling.h"

namespace dimsmith {
namespace {

/// A format's first section in lower case, without its literal text, colours and locales.
std::string placeholders_of(std::string_view format) {
  std::string kept;
  for (size_t at = 0; at < format.size() && format[at] != ';'; ++at) {
    const char c = format[at];
    if (c == '"' || c == '[') {
      const size_t end = std::min(format.find(c == '"' ? '"' : ']', at + 1), format.size());
      const std::string inside = to_lower(format.substr(at + 1, end - at - 1));
      if (c == '[' && has({"h", "hh", "m", "mm", "s", "ss"}, inside)) kept += "[h]";
      at = end;
    } else if (c == '\\' || c == '_' || c == '*') {
      ++at;
    } else {
      kept += c;
    }
  }
  return to_lower(kept);
}

/// Nothing if the format shows no date or time, or the number is none.
std::optional<std::string> as_time(double days, std::string_view shown, bool counts_from_1904) {
  constexpr double kDaysToYear10000 = 2'958'466;
  constexpr Micros kMillisecond = 1000;
  const auto shows = [&](const char* letters) {
    return shown.find_first_of(letters) != std::string_view::npos;
  };
  if (!shows("ydmhs") || std::abs(days) >= kDaysToYear10000) return std::nullopt;
  // Spreadsheets keep milliseconds, and a double has hardly more.
  const Micros span = std::llround(days * static_cast<double>(kDay) / kMillisecond) * kMillisecond;
  if (contains(shown, "[h]") || (shows("hs") && !shows("yd") && span < kDay)) {
    const Micros length = std::abs(span);
    return fmt::format("{}{:02}{}", span < 0 ? "-" : "", length / (3600 * kSecond),
                       format_time(length % kDay).substr(std::string_view("YYYY-MM-DD HH").size()));
  }
  // Excel takes 1900 for a leap year, so its first 59 days are one off, and its day 60 is none.
  const bool is_early = !counts_from_1904 && span >= kDay && span < 61 * kDay;
  if (is_early && span >= 60 * kDay) return "1900-02-29";
  const Micros origin = counts_from_1904 ? midnight(1904, 1, 1) : midnight(1899, 12, 30);
  const Micros time = origin + span + (is_early ? kDay : 0);
  if (time < midnight(1, 1, 1) || time >= midnight(10'000, 1, 1)) return std::nullopt;
  const std::string text = format_time(time);
  return shows("hs") || span % kDay != 0 ? text : text.substr(0, text.find(' '));
}

}  // namespace

CellText spell_cell(const CellNumber& number) {
  const std::optional<double> value = parse_number<double>(number.stored);
  if (!value || !std::isfinite(*value)) return {std::string(number.stored)};
  const std::string shown = placeholders_of(number.format);
  if (auto time = as_time(*value, shown, number.counts_from_1904)) return {std::move(*time)};

  // A result has the 15 digits that a spreadsheet shows and compares; the rest is noise.
  std::string text = number.stored.find_first_of(".eE") == std::string_view::npos
                         ? std::string(number.stored)
                     : number.is_computed ? fmt::format("{:.15g}", *value)
                                          : fmt::format("{}", *value);
  if (std::string buffer;
      contains(text, "e") && std::abs(*value) > 1e-10 && std::abs(*value) < 1e30) {
    text = std::string(spelling::read_number(text, '.', buffer).value().plain);
  }
  // A postcode is often a number that the format 00000 shows with its zero.
  const bool is_code = shown.find_first_not_of('0') == std::string::npos &&
                       text.find_first_not_of("0123456789") == std::string::npos;
  if (is_code && text.size() < shown.size()) text.insert(0, shown.size() - text.size(), '0');
  const bool has_fraction = contains(text, ".");
  return {std::move(text), has_fraction};
}

}  // namespace dimsmith
