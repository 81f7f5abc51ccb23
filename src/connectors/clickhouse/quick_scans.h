#pragma once

#include "connectors/clickhouse/client.h"

namespace dimsmith::clickhouse {

/// Scans are faster in blocks that stay in the processor's cache, read by the thread that uses
/// them.
inline const Settings kQuickScans = {{"max_block_size", "16384"},
                                     {"local_filesystem_read_method", "pread"}};

}  // namespace dimsmith::clickhouse
