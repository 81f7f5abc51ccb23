#include "connectors/delimiter_swap.h"

#include "base/error.h"
#include "base/text.h"

namespace dimsmith {

std::string DelimiterSwap::operator()(std::string_view piece) {
  const std::string text = std::exchange(pending_, {}).append(piece);
  std::string swapped;
  for (std::string_view rest = text; !rest.empty();) {
    const bool is_quoted = place_ == Place::Quoted;
    if (!is_quoted && rest.starts_with(from_)) {
      swapped += to_;
      rest.remove_prefix(from_.size());
      place_ = Place::FieldStart;
      continue;
    }
    if (!is_quoted && from_.starts_with(rest)) {
      pending_ = rest;
      break;
    }
    if (!is_quoted && rest.starts_with(to_))
      fail("a field without quotes holds {}", show_value(to_));
    const char c = rest.front();
    // A closing quote counts as a start, so that the second of a doubled one opens again.
    if (c == '"' && place_ != Place::Bare) {
      place_ = is_quoted ? Place::FieldStart : Place::Quoted;
    } else if (!is_quoted && c != ' ') {
      place_ = c == '\n' || c == '\r' ? Place::FieldStart : Place::Bare;
    }
    swapped += c;
    rest.remove_prefix(1);
  }
  return swapped;
}

}  // namespace dimsmith
