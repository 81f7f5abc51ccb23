#pragma once

#include <string>
#include <string_view>

#include "base/text.h"

namespace dimsmith::clickhouse {

/// A type's spelling, taken apart at its outermost brackets.
struct SpelledType {
  explicit SpelledType(std::string_view spelling);

  std::string head;
  Strings arguments;  ///< A Tuple's and a Nested's come without their names.
  Strings names;      ///< Those, without quotes; empty where an argument has none.
};

/// Recent servers describe a named Tuple over several lines.
std::string on_one_line(std::string_view spelling);

/// The same type without LowCardinality, at any depth.
std::string without_low_cardinality(std::string_view spelling);

}  // namespace dimsmith::clickhouse
