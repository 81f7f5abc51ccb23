#pragma once

#include "connectors/clickhouse/answer.h"
#include "data/row_stream.h"

namespace dimsmith::clickhouse {

/// An answer in the Native format, cut into batches. Holds one of the server's blocks at a time.
/// An error or a cut in mid-stream throws, whatever the server's version.
RowStreamPtr native_rows(Answer answer, Schema columns);
/// The same for a file.
RowStreamPtr native_rows(File file, Schema columns);

/// The stream's next batch, with its schema's names in the blocks, by which a server goes.
std::optional<Batch> next_with_names(RowStream& rows);

}  // namespace dimsmith::clickhouse
