#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/engine.h"

namespace dimsmith {

struct CastColumn {
  std::string value;  ///< SQL over the rows.
  Type from;
  Column to;
};

/// Makes a table of `columns` over the FROM expression `rows`, or throws an Error about the first
/// value that its type cannot hold. `place` is SQL for a row's place, counted in `place_unit`s.
Table checked_cast(Engine& engine, const std::string& rows, const std::vector<CastColumn>& columns,
                   std::string_view place, std::string_view place_unit);

}  // namespace dimsmith
