#pragma once

#include <string>

#include "connectors/clickhouse/client.h"
#include "connectors/file_format.h"
#include "data/schema.h"

namespace dimsmith {

/// Throws an Error of cause Usage if rows cannot be written so, or could not be read back.
void check_exportable(const FileFormat& format);

/// What makes ClickHouse write those columns in a file's format, without loss.
struct ExportFormat {
  /// With `marks_utc`, date-times are in UTC and end in Z.
  ExportFormat(const FileFormat& file, const Schema& columns, bool marks_utc);

  std::string name;
  clickhouse::Settings needed;
  /// These restate ClickHouse's defaults, so a server that lacks one does without.
  clickhouse::Settings defaults;
};

/// Whether a date-time in those columns would print as the reading of a clock other than UTC's.
/// `zone` is that of the types that name none.
bool has_local_times(const Schema& columns, const std::string& zone);

bool has_floats(const Schema& columns);

}  // namespace dimsmith
