#pragma once

#include <functional>
#include <string_view>

#include "base/log.h"

namespace dimsmith::log {

/// From now on every line of any level goes there, with secrets masked, in place of stderr. Call it
/// before any thread logs. `sink` must be thread-safe.
void divert(std::function<void(Level, std::string_view)> sink);

/// From now on `printer` writes the lines that stderr would get, which come without their last line
/// break and one at a time. Call it before any thread logs.
void print_with(std::function<void(Level, std::string_view)> printer);

}  // namespace dimsmith::log
