#include "convert/kettle/sql_functions.h"

#include <map>

#include <fmt/core.h>

#include "convert/kettle/masks.h"

namespace dimsmith::kettle {
namespace {

std::string for_text_only(const std::string& changed) {
  return fmt::format(
      "x -> if(toTypeName(x) NOT LIKE '%String%', x, CAST(\n  {},\n  toTypeName(x)))", changed);
}

/// Every branch starts from text, so that it is valid for any type.
std::string kettle_text() {
  return fmt::format(R"((x, zone) -> multiIf(
  toTypeName(x) LIKE '%DateTime%',
    formatDateTime(toDateTime64OrNull(toString(x), 6), '%Y/%m/%d %H:%i:%S.%f000', zone),
  toTypeName(x) LIKE '%Date%', replaceAll(toString(x), '-', '/') || ' 00:00:00.000',
  toTypeName(x) LIKE '%Bool%', replaceAll(replaceAll(toString(x), 'true', 'Y'), 'false', 'N'),
  toTypeName(x) LIKE '%Float%',
    {},
  match(toTypeName(x), 'Decimal.*, [1-9]'), replaceRegexpOne(toString(x), '^[^.]+$', '\\0.0'),
  toString(x)))",
                     number_as_text({"toFloat64OrNull(toString(x))", ValueType::Number}, {}));
}

}  // namespace

Strings functions_called_in(std::string_view sql) {
  static const std::map<std::string, std::string> functions = {
      {"caseless", for_text_only("lowerUTF8(toString(x))")},
      {"collated",
       for_text_only(
           R"(replaceRegexpAll(normalizeUTF8NFD(lowerUTF8(trimRight(toString(x)))), '([a-z])\\pM+', '\\1'))")},
      {"kettle_text", kettle_text()},
      {"unpadded", for_text_only("trimRight(toString(x))")}};
  Strings entries;
  for (const auto& [name, function] : functions) {
    if (contains(sql, name + "(")) entries.push_back(fmt::format("{} AS {}", function, name));
  }
  return entries;
}

}  // namespace dimsmith::kettle
