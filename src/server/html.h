#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include <fmt/core.h>

#include "base/time.h"

namespace dimsmith {

/// Markup. Only html() makes it, from a literal, so no text can pass for it.
class Html {
 public:
  const std::string& text() const { return text_; }
  bool empty() const { return text_.empty(); }

  Html& operator+=(const Html& more) {
    text_ += more.text_;
    return *this;
  }

  /// A string literal: no other text is known while compiling.
  struct Literal {
    consteval Literal(const char* literal)
        : text(literal) {}  // NOLINT(google-explicit-constructor)
    std::string_view text;
  };

  template <typename... Values>
  friend Html html(Literal markup, const Values&... values);

 private:
  static std::string escaped(std::string_view text);

  template <typename Value>
  static auto filling(const Value& value) {
    if constexpr (std::is_same_v<Value, Html>) {
      return std::string_view(value.text_);
    } else if constexpr (std::is_arithmetic_v<Value>) {
      return value;
    } else {
      return escaped(value);
    }
  }

  std::string text_;
};

/// Fills each `{}` with a number, other markup, or text, which is escaped for an element's content
/// and for a quoted attribute.
template <typename... Values>
Html html(Html::Literal markup, const Values&... values) {
  Html made;
  made.text_ = fmt::format(fmt::runtime(markup.text), Html::filling(values)...);
  return made;
}

/// "1,204".
std::string grouped_digits(uint64_t number);
/// "1 row", "1,204 rows".
std::string grouped_count(uint64_t count, std::string_view noun);
/// "48.2 kB".
std::string readable_bytes(uint64_t bytes);
/// "0.42 s", "12 min", "3 days".
std::string readable_span(double seconds);
/// "2026-01-31 02:15", in UTC.
std::string readable_minute(Micros time);
/// "3 h ago" or "in 5 min", with the time itself as a tooltip; "never" for 0.
Html relative_time(Micros time);

/// Nothing for an empty one.
Html error_line(const std::string& error);

/// A whole page of the status site.
Html page_frame(const std::string& title, const std::string& project, const Html& content);

}  // namespace dimsmith
