#include "base/size.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace dimsmith {

std::optional<uint64_t> parse_size(std::string_view text) {
  const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::optional<double> count = parse_number<double>(text.substr(0, digits));
  const std::string unit = to_lower(trim(text.substr(digits)));
  if (!count || unit.empty()) return std::nullopt;
  const size_t power = std::string_view("bkmgt").find(unit.front());
  const std::string rest = unit.substr(1);
  if (power == std::string_view::npos || !has({"", "b", "i", "ib"}, rest) ||
      (power == 0 && !rest.empty()))
    return std::nullopt;
  const double bytes = *count * std::pow(rest.starts_with('i') ? 1024 : 1000, power);
  return bytes < 1e18 ? std::optional(static_cast<uint64_t>(bytes)) : std::nullopt;
}

}  // namespace dimsmith
