#pragma once

#include "connectors/target.h"
#include "transform/select.h"

/// ClickHouse keeps a Nested column `a` as the arrays `a.x` and `a.y`, where a message has one
/// array of records.
namespace dimsmith {

/// One Array of Tuples for each Nested column among a table's.
StoredColumns nested_columns(const StoredColumns& columns);

/// The same rows, with each of `nested` that they have taken apart into its arrays.
Input with_flat_arrays(Input input, const StoredColumns& nested);

}  // namespace dimsmith
