#pragma once

#include <functional>
#include <vector>

#include "data/row_stream.h"

/// Streams that change when rows come, and not what they hold.
namespace dimsmith {

/// Gives its next stream, or null after the last.
using StreamSupply = std::function<RowStreamPtr()>;

/// Reads each supply on a thread of its own, up to some megabytes ahead of the caller. One supply's
/// rows keep their order. Destroying it waits for the batches that are being read.
RowStreamPtr read_ahead(Schema schema, std::vector<StreamSupply> supplies);
RowStreamPtr read_ahead(RowStreamPtr rows);

/// Holds the average down to so many rows and bytes in a second. 0 is no limit.
RowStreamPtr throttled(RowStreamPtr rows, double rows_per_second, double bytes_per_second);

}  // namespace dimsmith
