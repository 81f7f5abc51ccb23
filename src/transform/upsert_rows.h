#pragma once

#include "transform/storing.h"

namespace dimsmith {

/// Whether an upsert has to look at the stored rows before it writes.
bool compares_first(const PlainTable& table);

/// What such an upsert has to write: the rows that are new or differ from the stored ones, with
/// the stored values in insert-only columns, and with the technical key first if there is one.
/// Adds the number of the others to `unchanged`. Throws if a key comes twice.
Table rows_to_upsert(Engine& engine, const PlainTable& table, const Destination& destination,
                     const Table& rows, uint64_t& unchanged);

}  // namespace dimsmith
