#pragma once

#include <optional>
#include <string>

namespace dimsmith {

/// How a file that is exported or imported spells its rows.
struct FileFormat {
  /// "csv", "tsv", "json" (an array of objects), "jsonl", "parquet", "avro" or "xlsx"; or another
  /// of ClickHouse's formats, as the user spelled it.
  std::string name;
  bool is_stated = false;   ///< By the user, not by the file's name.
  std::string compression;  ///< "gzip" or "zstd", by the file's name; or empty.

  // These are only for "csv" and "tsv".
  char delimiter = 0;          ///< 0 unless stated. "tsv" has no other than a tab.
  std::string wide_delimiter;  ///< One beyond ASCII, for which `delimiter` is a stand-in.
  bool header = true;
  std::optional<std::string> null_text;

  bool is_delimited() const { return name == "csv" || name == "tsv"; }
};

}  // namespace dimsmith
