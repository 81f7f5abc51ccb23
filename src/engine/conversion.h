#pragma once

#include <string>

#include "data/type.h"

namespace dimsmith {

/// SQL that turns a value into another type. ClickHouse's own casts wrap, round and clamp without a
/// word, so every cast that could change a value is made here, with a test for that.
struct Conversion {
  /// The value as Nullable(to), or as `to` if that is Nested. Meaningless where `lossy` holds.
  std::string value;
  /// True, never NULL, for a value that `to` cannot hold exactly. Empty if there is no such value.
  /// It covers ClickHouse's type only: not NULL, a string's length, or its being text.
  std::string lossy;
};

Conversion convert(const std::string& expression, const Type& from, const Type& to);

}  // namespace dimsmith
