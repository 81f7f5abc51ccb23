#pragma once

#include "connectors/clickhouse/answer.h"
#include "data/row_stream.h"

namespace dimsmith::clickhouse {

/// An answer in the Native format, cut into batches. Holds one of the server's blocks at a time.
/// An error or a cut in mid-stream throws, whatever the server's version.
RowStreamPtr native_rows(Answer answer, Schema columns);

}  // namespace dimsmith::clickhouse
