#pragma once

#include <string>
#include <string_view>

namespace dimsmith {

/// Puts another delimiter between the fields of a CSV text that comes in pieces. ClickHouse's
/// delimiters have one byte, so kStandIn takes the place of a longer character there.
class DelimiterSwap {
 public:
  static constexpr char kStandIn = '\x1f';

  /// Each is one character of UTF-8.
  DelimiterSwap(std::string from, std::string to) : from_(std::move(from)), to_(std::move(to)) {}

  /// Throws for a field that holds the new delimiter outside quotes. It may keep back the start of
  /// a character, so the text must end with a line break.
  std::string operator()(std::string_view piece);

 private:
  enum class Place { FieldStart, Bare, Quoted };

  std::string from_;
  std::string to_;
  std::string pending_;
  Place place_ = Place::FieldStart;
};

}  // namespace dimsmith
