#pragma once

#include <functional>
#include <string>
#include <vector>

#include "connectors/rejects.h"
#include "engine/engine.h"

namespace dimsmith {

struct CastColumn {
  std::string value;  ///< SQL over the rows.
  Type from;
  Column to;
};

struct CastRows {
  std::string from;   ///< A FROM expression, which can be read more than once.
  std::string place;  ///< SQL for a number that grows from row to row.
  std::function<std::string(uint64_t)> locate;  ///< Such a number for messages.
  std::string file;                             ///< Names errors that have no place.
};

/// Streams `columns` over `rows`, in the engine's session. A row with a value that its type cannot
/// hold goes to `rejects`, or without them makes the stream throw an Error about it.
RowStreamPtr checked_cast(Engine& engine, CastRows rows, std::vector<CastColumn> columns,
                          Rejects* rejects);

}  // namespace dimsmith
