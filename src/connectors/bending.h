#pragma once

#include <functional>
#include <string>

#include <fmt/core.h>

#include "engine/sql.h"

/// Tests for StoredColumn::bends that several databases share.
namespace dimsmith::bending {

using Test = std::function<std::string(const std::string& value)>;

inline Test unless_matching(const std::string& pattern) {
  return [pattern](const std::string& value) {
    return fmt::format("NOT match({}, {})", value, sql::text(pattern));
  };
}

/// Takes `HH:MM[:SS[.f]]` with that many digits, and then whatever `tail` matches.
inline Test unless_time(int digits, const std::string& tail = {}) {
  return unless_matching(fmt::format(R"(^-?\d+:\d\d(:\d\d(\.\d{{0,{}}}0*)?)?{}$)", digits, tail));
}

/// The first number in a declared type's brackets.
inline int first_argument(const std::string& declared, int otherwise) {
  const size_t open = declared.find('(');
  return open == std::string::npos ? otherwise : std::stoi(declared.substr(open + 1));
}

}  // namespace dimsmith::bending
