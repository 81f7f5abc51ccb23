#include "convert/kettle/masks.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "convert/kettle/plan.h"

namespace dimsmith::kettle {
namespace {

struct MaskPart {
  char letter = 0;  ///< 0 for plain text.
  std::string text;
};

std::vector<MaskPart> parts_of(const std::string& stated) {
  const std::string mask = stated.empty() ? "yyyy/MM/dd HH:mm:ss.SSS" : stated;
  std::vector<MaskPart> parts;
  bool is_quoted = false;
  for (size_t at = 0; at < mask.size(); ++at) {
    const char c = mask[at];
    if (c == '\'' && mask[at + 1] != '\'') {
      is_quoted = !is_quoted;
      continue;
    }
    if (c == '\'') ++at;
    const char letter = !is_quoted && std::isalpha(static_cast<unsigned char>(c)) != 0 ? c : '\0';
    if (parts.empty() || parts.back().letter != letter) parts.push_back({letter});
    parts.back().text += c;
  }
  return parts;
}

/// A mask such as `#,##0.00`.
struct NumberMask {
  size_t whole_digits = 0;
  size_t fewest_decimals = 0;
  size_t most_decimals = 0;
  bool has_groups = false;
};

NumberMask number_mask(const std::string& mask) {
  const Strings halves = split(mask, ';');
  const std::string& plus = halves.at(0);
  const size_t point = std::min(plus.find('.'), plus.size());
  const std::string whole = plus.substr(0, point);
  const std::string fraction = plus.substr(std::min(point + 1, plus.size()));
  if (whole.find_first_not_of("#0,") != std::string::npos ||
      fraction.find_first_not_of("#0") != std::string::npos ||
      (contains(whole, ",") && whole.size() - whole.rfind(',') != 4) ||
      (halves.size() > 1 && !(halves[1].starts_with('-') &&
                              halves[1].find_first_not_of("#0,.", 1) == std::string::npos))) {
    fail("the number mask {} is not supported", show_value(mask));
  }
  NumberMask parsed{static_cast<size_t>(std::ranges::count(whole, '0')),
                    static_cast<size_t>(std::ranges::count(fraction, '0')), fraction.size(),
                    contains(whole, ",")};
  // Java reads "#.##" as "0.##".
  if (!contains(plus, "0") && !whole.empty()) parsed.whole_digits = 1;
  return parsed;
}

std::string group_mark(const Format& format) {
  if (!format.group.empty()) return format.group.substr(0, 1) == format.decimal ? "" : format.group;
  return format.decimal == "," ? "" : ",";
}

}  // namespace

std::string joda_mask(const std::string& mask) {
  std::string joda;
  for (const auto& [letter, text] : parts_of(mask)) {
    if (letter == 0) {
      const bool is_plain = std::ranges::none_of(text, [](char c) {
        return c == '\'' || std::isalpha(static_cast<unsigned char>(c)) != 0;
      });
      joda += is_plain ? text : enclose(text, '\'');
    } else if (contains("yMdHhkKmsDEa", {&letter, 1}) || text == "SSS") {
      joda += text;
    } else {
      fail("{} in the date mask {} is not supported", text, show_value(mask));
    }
  }
  return joda;
}

Micros parse_date(const std::string& text, const std::string& mask) {
  std::map<char, int> read = {{'y', 1970}, {'M', 1}, {'d', 1}};
  const std::vector<MaskPart> parts = parts_of(mask);
  std::string_view rest = trim(text);
  bool fits = true;
  for (size_t i = 0; fits && i < parts.size(); ++i) {
    const auto& [letter, pattern] = parts[i];
    if (letter == 0) {
      fits = rest.starts_with(pattern);
      rest.remove_prefix(fits ? pattern.size() : 0);
      continue;
    }
    if (!contains("yMdHhmsS", {&letter, 1}) || pattern == "yy" || pattern.starts_with("MMM")) {
      fail("{} in the date mask {} is not supported for a constant", pattern, show_value(mask));
    }
    const bool abuts = i + 1 < parts.size() && parts[i + 1].letter != 0;
    const std::string_view digits =
        rest.substr(0, abuts ? pattern.size() : rest.find_first_not_of("0123456789"));
    read[letter] = parse_number<int16_t>(digits).value_or(-1);
    fits = read[letter] >= 0;
    rest.remove_prefix(digits.size());
  }
  const std::optional<Micros> time = parse_time(
      fmt::format("{:04}-{:02}-{:02} {:02}:{:02}:{:02}.{:03}", read['y'], read['M'], read['d'],
                  read['H'] + read['h'] % 12, read['m'], read['s'], read['S']));
  if (!fits || !time) fail("{} is not a date like {}", show_value(text), joda_mask(mask));
  return *time;
}

std::string number_as_text(const Value& number, const Format& format) {
  const bool is_whole = number.type == ValueType::Integer;
  if (format.mask.empty() && number.type == ValueType::BigNumber) {
    return fmt::format("toString({})", number.sql);
  }
  const NumberMask mask = number_mask(!format.mask.empty() ? format.mask
                                      : is_whole           ? "0"
                                                           : "0.0#########");
  if (is_whole && mask.whole_digits <= 1 && mask.fewest_decimals == 0 && !mask.has_groups) {
    return fmt::format("toString({})", number.sql);
  }
  std::string sql =
      fmt::format("toDecimalString(roundBankers({0}, {1}), {1})", number.sql, mask.most_decimals);
  if (is_whole && mask.most_decimals == 0) sql = fmt::format("toString({})", number.sql);
  const auto rewrite = [&](const std::string& pattern, const std::string& replacement) {
    sql = fmt::format("replaceRegexpOne({}, {}, {})", sql, text_literal(pattern),
                      text_literal(replacement));
  };
  if (mask.fewest_decimals < mask.most_decimals) {
    rewrite(fmt::format("{}0{{1,{}}}$", mask.fewest_decimals == 0 ? "[.]?" : "",
                        mask.most_decimals - mask.fewest_decimals),
            "");
  }
  if (mask.whole_digits == 0 && mask.most_decimals > 0) rewrite("^(-?)0[.]", "\\1.");
  if (mask.whole_digits > 1) {
    rewrite("^(-?)", "\\1" + std::string(mask.whole_digits, '0'));
    rewrite(fmt::format("^(-?)0*([0-9]{{{},}})", mask.whole_digits), "\\1\\2");
  }
  if (mask.has_groups)
    fail("the number mask {} is not supported: it groups digits", show_value(format.mask));
  if (format.decimal.empty() || format.decimal == "." || mask.most_decimals == 0) return sql;
  return fmt::format("replaceOne({}, '.', {})", sql, text_literal(format.decimal));
}

std::string plain_number(std::string text, const Format& format) {
  if (!format.mask.empty() && number_mask(format.mask).has_groups && !group_mark(format).empty()) {
    text = replace_all(text, group_mark(format), "");
  }
  return format.decimal.empty() ? text : replace_all(text, format.decimal, ".");
}

std::string plain_number_sql(std::string sql, const Format& format) {
  if (!format.mask.empty() && number_mask(format.mask).has_groups && !group_mark(format).empty()) {
    sql = fmt::format("replaceAll({}, {}, '')", sql, text_literal(group_mark(format)));
  }
  if (format.decimal.empty() || format.decimal == ".") return sql;
  return fmt::format("replaceOne({}, {}, '.')", sql, text_literal(format.decimal));
}

}  // namespace dimsmith::kettle
