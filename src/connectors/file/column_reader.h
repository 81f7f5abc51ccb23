#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "connectors/file/text_rows.h"
#include "data/batch_builder.h"

namespace dimsmith {

/// Turns one column's texts into values. How to read them (the type unless it is declared, the
/// decimal mark, the order of day and month) follows from all of them: each rules some readings
/// out, and the first reading that is left is taken.
class ColumnReader {
 public:
  using Text = std::optional<std::string_view>;

  ColumnReader(TextColumn column, const Column* declared, const Source& source);

  /// Takes a value into account, and tells whether that changed how the column is read.
  /// Throws an Error for the label of a row of totals.
  bool see(Text text, uint64_t place);
  /// Whether the values seen so far leave one reading.
  bool is_settled() const { return !doubt(); }
  /// Throws an Error that says what to state, unless is_settled().
  void require_settled(std::string_view place_unit) const;

  Column column() const;
  /// The plain type in which add() gives the values. convert() makes column()'s type of it.
  Type staged_type() const;
  /// Adds a value that see() was given, or throws an Error that names the column and the value.
  void add(Text text, BatchBuilder& builder, size_t index);

 private:
  using Readings = unsigned;
  struct Example {
    std::string text;
    uint64_t place = 0;
  };

  Text value_of(Text text) const;
  bool trusts_comma(std::string_view text) const;
  bool trusts_point(std::string_view text) const;
  Readings number_readings(std::string_view text, uint64_t place);
  Readings time_readings(std::string_view text, uint64_t place);
  Readings truth_readings(std::string_view text) const;
  void choose_type();
  const Example* doubt() const;
  char decimal() const;
  DateOrder date_order() const;
  std::optional<std::string_view> canonical(std::string_view text);

  TextColumn column_;
  bool declared_;
  Type type_;
  const Source& source_;
  bool keeps_empty_;  ///< Whether an empty text is a value, and not NULL.
  Readings left_;
  bool has_value_ = false;
  /// The first value that both decimal marks, or both date orders, read but read differently.
  std::optional<Example> two_numbers_;
  std::optional<Example> two_dates_;
  std::string buffer_;
  std::string other_buffer_;
};

}  // namespace dimsmith
