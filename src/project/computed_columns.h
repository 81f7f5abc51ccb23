#pragma once

#include <string>

namespace dimsmith {

/// The column in which a direct dictionary's own table gives the expression of that <attribute>.
inline std::string computed_column(size_t attribute) {
  return "dimsmith_computed_" + std::to_string(attribute);
}

}  // namespace dimsmith
