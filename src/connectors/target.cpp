#include "connectors/target.h"

#include <fmt/core.h>

#include "base/digest.h"

namespace dimsmith {

std::string companion_name(std::string_view prefix, std::string_view table) {
  constexpr size_t kLongest = 63;
  constexpr size_t kDigits = 12;
  std::string name = fmt::format("{}{}", prefix, table);
  if (name.size() <= kLongest) return name;
  size_t cut = kLongest - kDigits - 1;
  while ((static_cast<unsigned char>(name[cut]) & 0xC0U) == 0x80U) --cut;
  return fmt::format("{}_{}", name.substr(0, cut), sha256_hex(table).substr(0, kDigits));
}

}  // namespace dimsmith
