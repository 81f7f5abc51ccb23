#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "connectors/file/text_rows.h"
#include "data/batch_builder.h"

namespace dimsmith {

/// Whether it is ClickHouse's Date or DateTime, which start in 1970.
inline bool is_narrow_time(const Type& type) {
  return type.is_time() && type.bits < (type.kind == Kind::Date ? 32 : 64);
}

/// The one type of that kind that a column is guessed to have; String if there is none.
Type guessed_type(Kind kind);

/// Turns one column's texts into values. How to read them (the type unless it is declared, the
/// decimal mark, the order of day and month) follows from all of them: each rules some readings
/// out, and the first reading that is left is taken.
class ColumnReader {
 public:
  using Text = std::optional<std::string_view>;

  /// `known` is null, a declared column, or one whose type an earlier load guessed. `column` must
  /// outlive this.
  ColumnReader(const TextColumn& column, const Column* known, const Source& source,
               const FileRules& rules);

  bool is_declared() const { return declared_; }

  /// Takes a value into account, and tells whether that changed how the column is read.
  /// Throws an Error for the label of a row of totals.
  bool see(Text text, uint64_t place);
  /// Whether a value was a number only with a decimal comma.
  bool shows_comma() const;
  /// For a file in which some column does: `1.234` may then be thousands.
  void distrust_point() { may_trust_point_ = false; }
  /// Whether the values seen so far leave one reading.
  bool is_settled() const { return !doubt(); }
  /// Throws an Error that says what to state, unless is_settled().
  void require_settled(const TextRows& rows) const;

  Column column() const;
  /// The type in which add() gives the values. convert() makes column()'s type of it.
  Type staged_type() const;
  /// Adds a value that see() was given, or throws an Error that names the column and the value.
  void add(Text text, BatchBuilder& builder, size_t index);
  /// A short cut for see() and add(), for a value that is spelled as databases do and changes
  /// nothing. Otherwise it does nothing and gives false.
  bool add_if_plain(std::string_view text, BatchBuilder& builder, size_t index) const;

 private:
  using Readings = unsigned;
  struct Example {
    std::string text;
    uint64_t place = 0;
  };

  Text value_of(Text text) const;
  bool trusts_comma(std::string_view text) const;
  bool trusts_point(std::string_view text) const;
  Readings readings(std::string_view text, uint64_t place);
  Readings number_readings(std::string_view text, uint64_t place);
  Readings time_readings(std::string_view text, uint64_t place);
  Readings truth_readings(std::string_view text) const;
  void choose_type();
  const Example* doubt() const;
  char decimal() const;
  DateOrder date_order() const;
  std::optional<std::string_view> canonical(std::string_view text);
  bool add_canonical(std::string_view text, BatchBuilder& builder, size_t index) const;

  const TextColumn& column_;
  std::string name_;
  bool declared_;
  bool guessed_before_;
  bool for_table_;
  Type type_;
  Zone zone_;
  bool takes_bytes_;  ///< Whether a text may be other than UTF-8.
  bool keeps_empty_;  ///< Whether an empty text is a value, and not NULL.
  Readings left_;
  bool has_value_ = false;
  /// The first value that both decimal marks, or both date orders, read but read differently.
  std::optional<Example> two_numbers_;
  std::optional<Example> two_dates_;
  bool needs_evidence_ = false;  ///< A value of two readings is not to be taken with a point.
  bool may_trust_point_ = true;
  std::string buffer_;
  std::string other_buffer_;
};

}  // namespace dimsmith
