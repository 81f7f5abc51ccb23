#pragma once

#include <cstdlib>
#include <string>

#include <fmt/core.h>

#include "base/time.h"

namespace dimsmith {

inline std::string engine_name_of(const Zone& zone) {
  const Micros offset = zone.to_local(0);
  if (!zone.name().starts_with('+') && !zone.name().starts_with('-')) return zone.name();
  return fmt::format("Fixed/UTC{}{}", offset < 0 ? '-' : '+',
                     format_time(std::abs(offset)).substr(std::string_view("YYYY-MM-DD ").size()));
}

}  // namespace dimsmith
