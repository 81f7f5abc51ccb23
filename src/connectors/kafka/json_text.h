#pragma once

#include <string>
#include <string_view>

#include "connectors/kafka/shape.h"

namespace dimsmith::kafka {

/// Steps through the members of a JSON object or the elements of an array. It finds where values
/// begin and end, and leaves parsing them to the engine. It throws BadMessage unless the text is
/// that one object or array.
class JsonMembers {
 public:
  explicit JsonMembers(std::string_view text, char bracket = '{');

  bool next();
  /// Without its escapes. It lasts until next().
  std::string_view key() const { return key_; }
  std::string_view value() const { return value_; }

 private:
  void skip_space();
  void expect(char wanted);
  std::string_view take_value();

  std::string_view text_;
  size_t at_ = 0;
  char closing_;
  bool is_first_ = true;
  std::string_view key_;
  std::string unescaped_key_;
  std::string_view value_;
};

/// The type that a JSON value suggests: Nothing for null, and String for an object, which is then
/// kept as its text.
Type guess_type(std::string_view value, int depth = 0);
/// Whether the engine's own parser reads the value into that shape's type without bending it, if
/// times are in UTC. For a guessed type, guess_type() would then add nothing.
bool is_plainly_of(const Shape& shape, std::string_view value);

/// Whether it is a whole number that a Float64 may not hold.
bool is_long_integer(std::string_view value);

}  // namespace dimsmith::kafka
