#pragma once

#include <string_view>

#include "connectors/file/text_file.h"
#include "project/model.h"

namespace dimsmith {

/// What the first lines of a CSV or TSV file say about the rest.
struct Header {
  char delimiter = ',';
  size_t last_line = 0;  ///< Counted from 1. The rows begin on the next.
  size_t end = 0;        ///< The bytes up to the rows.
  /// Trimmed; empty for a file with no header. An empty name is a column that must stay empty.
  Strings names;
  bool below_title = false;
  bool padded = false;  ///< A space follows every delimiter, and belongs to no value.
};

/// Finds the delimiter, and the header below any title. `usual` is the format's own delimiter, or 0
/// for a sheet, whose lines are its rows. Without a header, columns get the `declared` names if
/// `by_position` or if there are as many.
Header find_header(const TextFile& file, const TextOptions& options, char usual,
                   const Strings& declared, bool by_position);

}  // namespace dimsmith
