#pragma once

#include <functional>

#include "data/row_stream.h"

namespace dimsmith {

/// Deals the batches of `rows` out to up to `threads` calls of `consume`, which run side by side,
/// each with its share and its number. Number 0 runs on this thread, and alone if there is only one
/// batch. When one throws, the others' streams throw too, and the first exception is rethrown.
void share_among_threads(RowStream& rows, unsigned threads,
                         const std::function<void(RowStream&, unsigned)>& consume);

}  // namespace dimsmith
