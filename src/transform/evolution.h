#pragma once

#include <string>

#include "transform/layout.h"

namespace dimsmith {

/// Decides what becomes of the column of `field`, whose `before`, `selected` and new name are set:
/// it stays, or is renamed, widened or added. Fills in `after` and `recorded`, but for `since`.
/// `last` is the column's record, if it has one. Throws for a change that could lose data.
void evolve_field(const DimensionTable& table, const RecordedColumn* last, Field& field);

/// `stored`, widened if need be and if the target can, so that it holds `type` too.
StoredColumn widened_column(const ColumnMaker& target, const StoredColumn& stored,
                            const Type& type);

/// Adds to `evolution` what it takes to get from the slot's `before` to its `after`.
void note_difference(const Slot& slot, Evolution& evolution);

}  // namespace dimsmith
