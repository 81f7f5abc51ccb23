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

/// Tells whether the versions that a load updated are as it left them. `rows` is a SELECT of all
/// their slots, from before the `updates` or after them, so a load need not read them again.
Checksum digest_of_updated(Engine& engine, const Layout& layout, const std::string& rows,
                           const std::vector<RowSet>& updates);

/// With that of the open ones, which a load takes anyway, this is the point's `checksum`.
Checksum checksum_of_closed_inserts(Target& target, const Layout& layout, const UndoPoint& point);

/// Picks the rows that the point's load inserted.
Filter inserted_by(const UndoPoint& point, const Layout& layout);

}  // namespace dimsmith
