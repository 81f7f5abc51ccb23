#pragma once

#include <string>
#include <vector>

#include "connectors/target.h"

namespace dimsmith {

/// A way in which a column cannot hold a value.
struct Limit {
  std::string condition;  ///< The engine's SQL. NULL counts as false.
  std::string reason;     ///< Follows "column 'a' holds 'value', ".
};

/// Those that `value`, an expression of type `from`, could run into on its way into the column.
std::vector<Limit> limits_of(const std::string& value, const Type& from, const StoredColumn& column,
                             bool is_key);

/// A condition that the expression `micros` is not in [from, to).
std::string outside(const std::string& micros, Micros from, Micros to);

}  // namespace dimsmith
