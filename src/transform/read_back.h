#pragma once

#include "transform/row_sql.h"

namespace dimsmith {

/// Reads rows that were just written, whose first slot is the tk, and throws if the table has kept
/// other values: a CHAR drops spaces, an ENUM folds case, a trigger may do anything, and a zone's
/// repeated hour has one spelling for two instants. Each would make a false version every night.
void check_read_back(Engine& engine, Target& target, const Layout& layout, const RowSet& written);

}  // namespace dimsmith
