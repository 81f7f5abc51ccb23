#pragma once

#include <functional>

#include "transform/counts.h"
#include "transform/row_sql.h"

namespace dimsmith {

/// Takes back the rows of the newest load that has not been taken back. DDL stays, and no tk is
/// given out again. Throws, changing nothing, if those rows have been edited since.
/// `last_moment` is as for DimensionLoad::commit().
Repair undo_last_load(Engine& engine, DimensionTable& table, const std::string& transform,
                      const std::function<void()>& last_moment);

/// A checksum of the rows that a load altered, and of the closed ones that it inserted. With that
/// of the open ones that it inserted, which a load takes anyway, it is the point's `checksum`.
Checksum checksum_beside_open_inserts(Engine& engine, Target& target, const Layout& layout,
                                      const std::optional<RowSet>& altered,
                                      const std::optional<Filter>& inserted);

/// Picks the rows that the point's load inserted.
Filter inserted_by(const UndoPoint& point, const Layout& layout);

}  // namespace dimsmith
