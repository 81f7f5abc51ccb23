#pragma once

#include <cstdint>
#include <functional>

#include "data/row_stream.h"

namespace dimsmith {

class Rejects;

/// What a caller expects of a file, beyond what its Source says.
struct FileRules {
  Schema declared;
  /// The types that an earlier load guessed. Such a column keeps its type, or refuses the value.
  /// One that is not marked `guessed` counts as declared, if the file has it.
  Schema earlier;
  /// `declared` is a table's columns: the file may lack some and has no others, and a date-time
  /// without an offset is in its column's zone unless `zone_is_stated`.
  bool for_table = false;
  bool zone_is_stated = false;
  /// The user named the format, so a TSV file's quotes are not CSV's.
  bool format_is_stated = false;
  std::string wide_delimiter;  ///< As in FileFormat.
  uint64_t max_rows = UINT64_MAX;
  Rejects* rejects = nullptr;  ///< If given, it gets the rows that do not fit.
};

/// Takes in all of a stream. If the stream throws, it must keep nothing and let the exception pass.
using ConsumeRows = std::function<void(RowStream&)>;

}  // namespace dimsmith
