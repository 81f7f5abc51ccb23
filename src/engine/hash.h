#pragma once

#include <string>

#include <fmt/core.h>

#include "base/text.h"
#include "engine/engine.h"

namespace dimsmith {

/// A UInt128 of those values, any of which may be NULL. It differs from one engine to another.
inline std::string hash_of(const Engine& engine, const Strings& values) {
  return fmt::format("reinterpretAsUInt128({}(tuple({})))", engine.hash_function(), join(values));
}

}  // namespace dimsmith
