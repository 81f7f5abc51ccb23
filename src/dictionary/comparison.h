#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/text.h"

namespace dimsmith {

/// Where a planned dictionary would answer differently from the live one of its name.
struct Comparison {
  struct Value {
    std::string attribute;
    std::optional<std::string> live;
    std::optional<std::string> planned;
  };
  struct Example {
    std::string key;            ///< "id = 7", and with ranges the point too.
    std::vector<Value> values;  ///< Those that differ.
  };
  struct Lookups {
    uint64_t count = 0;
    std::vector<Example> examples;
  };

  Strings
      structure;  ///< A sentence for each difference in the key, the attributes or the defaults.
  Strings unchecked;   ///< A sentence for each thing that could not be compared.
  uint64_t asked = 0;  ///< One lookup for each key, or for each end of a range and its neighbour.
  Lookups only_live;
  Lookups only_planned;
  Lookups different;

  bool found_differences() const {
    return !structure.empty() || only_live.count + only_planned.count + different.count > 0;
  }
};

}  // namespace dimsmith
