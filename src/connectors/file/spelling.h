#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "project/model.h"

/// Numbers, dates and truth values as people and spreadsheets write them. Each function takes
/// trimmed text. A view that one gives points into that text or into `buffer`.
namespace dimsmith::spelling {

struct Number {
  std::string_view plain;  ///< `[-]digits[.digits]`.
  size_t whole_digits = 0;
  size_t fraction_digits = 0;  ///< Without trailing zeros, which `plain` lacks too.
  bool marked = false;         ///< Written with a point or a comma.
  bool written_whole = true;   ///< Written with neither a fraction nor an exponent.
  /// Written as `12.0`, as programs do that keep whole numbers in floats. `12.00` is an amount.
  bool ends_in_point_zero = false;
  /// Written as codes and phone numbers are too: `007`, `+1555`, `555 123`, `12E3`, `(30)`.
  bool like_a_code = false;
};

/// `decimal` is '.' or ','. The other one, a space or an apostrophe may set off thousands.
std::optional<Number> read_number(std::string_view text, char decimal, std::string& buffer);

/// Whether the nearest double prints as this number again.
bool survives_double(const Number& number);

/// The text as parse_time() reads it, or nothing if it has no such shape. The day may still not
/// exist. Where digits for day and month precede the year, `order` must be stated.
std::optional<std::string_view> to_iso_time(std::string_view text, DateOrder order,
                                            std::string& buffer);

/// `true` or `false`, in any letter case.
std::optional<bool> read_bool(std::string_view text);

}  // namespace dimsmith::spelling
