#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/file/file_rules.h"
#include "connectors/file/input_files.h"
#include "engine/engine.h"

namespace dimsmith {

/// What a format says about one of its columns.
struct TextColumn {
  std::string name;
  bool is_json = false;    ///< Else a cell, where an empty text may stand for NULL.
  bool quoted = false;     ///< JSON wrote it as a string, so it is no number unless declared one.
  bool has_point = false;  ///< A workbook has a fraction in it, which settles the decimal mark.
  bool null_is_empty = false;  ///< CSV writes an empty string as it writes NULL.
  bool null_as_text = false;   ///< The text `\N` may stand for NULL.
  bool quotes_text = false;    ///< But not in a column of text.
  char delimiter = 0;
};

/// A text file's rows, with every value as the text that the file has.
class TextRows {
 public:
  using Values = std::vector<std::optional<std::string_view>>;

  virtual ~TextRows() = default;

  const std::vector<TextColumn>& columns() const { return columns_; }
  /// Goes to before the first row. The engine's session is taken until next() gives false or
  /// stop() is called.
  virtual void start() = 0;
  virtual void stop() = 0;
  /// Throws an Error that names the place, if the rest of the file cannot be split into rows.
  virtual bool next() = 0;
  /// Looks for columns that first appear late in the file, and tells whether it added any. Until
  /// then next() throws on meeting one.
  virtual bool find_late_columns() { return false; }

  const Values& values() const { return values_; }
  /// Why the current row's fields do not match the columns; empty if they do.
  const std::string& fault() const { return fault_; }
  /// A number for the current row.
  uint64_t place() const { return place_; }
  /// Such a number for messages: "line 5".
  virtual std::string locate(uint64_t place) const = 0;

 protected:
  std::vector<TextColumn> columns_;
  Values values_;
  std::string fault_;
  uint64_t place_ = 0;
};

/// `format` is "csv", "tsv" or "xlsx". Declared names help to tell the header from a title.
std::unique_ptr<TextRows> open_delimited(Engine& engine, const InputFile& file,
                                         const std::string& format, const TextOptions& options,
                                         const FileRules& rules);
/// A JSON array of objects, or JSON Lines.
std::unique_ptr<TextRows> open_json(Engine& engine, const InputFile& file,
                                    const TextOptions& options);

}  // namespace dimsmith
