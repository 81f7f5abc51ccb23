#include "connectors/target.h"

#include <fmt/core.h>

#include "base/digest.h"
#include "base/error.h"
#include "base/log.h"

namespace dimsmith {

std::string lock_table(Target& target, const std::string& spelling, Access access) {
  constexpr int kPatienceSeconds = 60;
  if (access == Access::Read || target.lock(target.canonical_name(spelling), 0)) {
    return target.canonical_name(spelling);
  }
  log::info("waiting for another load of table '{}'", spelling);
  if (!target.lock(target.canonical_name(spelling), kPatienceSeconds)) {
    fail("table '{}' is being loaded by another run, which did not finish in {} s", spelling,
         kPatienceSeconds);
  }
  return target.canonical_name(spelling);
}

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
