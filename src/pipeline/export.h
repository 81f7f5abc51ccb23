#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "connectors/clickhouse/client.h"
#include "connectors/database.h"
#include "connectors/file_format.h"
#include "engine/script.h"

namespace dimsmith {

/// One SELECT's rows on their way to a file, in flat memory. A ClickHouse server writes the format
/// itself if it can do so without loss; otherwise the embedded engine does.
class Export {
 public:
  /// Connects. `settings` are ClickHouse's, and prevail over those that the format asks for.
  Export(const Connection& connection, FileFormat format, clickhouse::Settings settings);

  /// Gives the number of rows. After a failure, what `sink` got may still look whole.
  uint64_t run(const std::string& select, std::optional<uint64_t> max_rows, const OutputSink& sink);

 private:
  std::optional<uint64_t> pass_through(const std::string& select, const OutputSink& sink);

  Zone zone_;
  FileFormat format_;
  clickhouse::Settings settings_;
  bool marks_utc_;
  std::unique_ptr<Database> database_;
  RowStreamPtr rows_;  ///< Some drivers read the rest of a result that is dropped.
};

}  // namespace dimsmith
