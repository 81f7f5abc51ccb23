#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/engine.h"
#include "project/model.h"

namespace dimsmith {

/// What a format says about one of its columns.
struct TextColumn {
  std::string name;
  bool is_json = false;  ///< Else a cell, where an empty text may stand for NULL.
  bool quoted = false;   ///< JSON wrote it as a string, so it is no number unless declared one.
  bool null_is_empty = false;  ///< CSV writes an empty string as it writes NULL.
  char delimiter = 0;
};

/// A text file's rows, with every value as the text that the file has.
class TextRows {
 public:
  virtual ~TextRows() = default;

  const std::vector<TextColumn>& columns() const { return columns_; }
  /// Goes to before the first row. The engine's session is taken until next() gives false or
  /// stop() is called.
  virtual void start() = 0;
  virtual void stop() = 0;
  /// Throws an Error that names the place of a broken row.
  virtual bool next() = 0;
  /// Looks for columns that first appear late in the file, and tells whether it added any. Until
  /// then next() throws on meeting one.
  virtual bool find_late_columns() { return false; }

  std::optional<std::string_view> value(size_t column) const { return values_[column]; }
  /// The current row's place, counted from 1 in place_unit()s.
  uint64_t place() const { return place_; }
  virtual std::string_view place_unit() const = 0;

 protected:
  std::vector<TextColumn> columns_;
  std::vector<std::optional<std::string_view>> values_;
  uint64_t place_ = 0;
};

/// CSV or TSV. `declared` names help to tell the header from a title.
std::unique_ptr<TextRows> open_delimited(Engine& engine, const Source& source, bool is_tsv,
                                         const Strings& declared);
/// A JSON array of objects, or JSON Lines.
std::unique_ptr<TextRows> open_json(Engine& engine, const Source& source);

}  // namespace dimsmith
