#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "convert/kettle/xml.h"

namespace dimsmith::kettle {

/// Kettle's types. A Timestamp counts as a Date, which holds a time of day too.
enum class ValueType { Unknown, String, Integer, Number, BigNumber, Date, Boolean, Binary };

/// Unknown for "None", "-" and nothing. Throws for a type that we lack.
ValueType type_named(const std::string& name);
bool is_numeric(ValueType type);

/// How a value is written as text.
struct Format {
  std::string mask;  ///< Java's; empty for the type's default.
  std::string decimal;
  std::string group;
  bool is_timestamp = false;  ///< Without a mask, it has nine digits after the second.
};

/// One value of each row. Empty text is always NULL here, as Kettle takes it.
struct Value {
  /// ClickHouse SQL, as a Tag takes it. Put it through operand() before an operator stands beside
  /// it; that of a Field never needs that.
  std::string sql;
  ValueType type = ValueType::Unknown;
  bool nullable = true;
  bool ignores_case = false;  ///< As after a sort that does.
  Format format;
  std::string name;       ///< Of a field.
  bool is_local = false;  ///< It is what Values::local() gives.
};

/// A Value of a Stream, with a name.
using Field = Value;

/// A string literal.
std::string text_literal(std::string_view text);

/// Kettle's conversions, in the zone in which it ran. Each throws for what it cannot translate.
class Values {
 public:
  /// Empty for UTC.
  explicit Values(std::string zone) : zone_(std::move(zone)) {}

  /// What Kettle reads from that text; NULL if it is empty. With an unknown type it is a string
  /// literal, which ClickHouse reads as the type of what it is compared with.
  Value literal(const std::string& text, ValueType type, const Format& format = {}) const;
  /// `value` in that type. Between text and other types, `format` says how; without a mask there,
  /// the value's own does.
  Value convert(const Value& value, ValueType type, const Format& format = {}) const;
  /// A date or date-time as a DateTime64 that shows Kettle's clock, to take its parts or to
  /// compare.
  std::string local(const Value& date) const;
  /// The text that conditions and Value mapper steps see, which no mask changes.
  Value plain_text(const Value& value) const;
  /// The run's time.
  Value now() const;
  /// The zone as a function's last argument: `, 'UTC'`, or nothing for UTC.
  std::string zone_argument() const;

 private:
  Value to_text(const Value& value, const Format& format) const;
  Value from_text(const Value& text, ValueType type, const Format& format) const;

  std::string zone_;
};

/// From an element with <format>, <decimal> and <group>.
Format format_of(const Xml& field);

/// SQL that adds a number, unless that is 0.
std::string plus(const std::string& sql, int64_t term);
/// For text that may have become empty.
Value null_if_empty(Value text);
/// `side` is a trim_type: "none", "left", "right" or "both".
Value trimmed(Value text, const std::string& side);
/// A format string for SQL that drops from {0} what a regular expression matches.
std::string without(const std::string& pattern);
/// SQL that is `whole` if the field is a whole number, and else `other`.
std::string by_wholeness(const Field& field, const std::string& whole, const std::string& other);

/// `name`, or if one of the fields has it, the first of `name_1`, `name_2`... that is free.
std::string free_name(const std::string& name, const std::vector<Field>& fields);

/// Whether a field's type is known not to be text, or its name is like that of a numeric key.
bool is_hardly_text(const Field& field);
/// What to compare in the place of a value, so that letter case does not count.
std::string folded(const Field& field);
/// The same, only if the value ignores case.
std::string comparable(const Field& field);
/// A condition that is never NULL, and in which NULL equals NULL.
std::string same(const Value& a, const Value& b);

}  // namespace dimsmith::kettle
