#include "base/line_diff.h"

#include <algorithm>

#include "base/text.h"

namespace dimsmith {
namespace {

Strings lines_of(std::string_view text) {
  return text.empty() ? Strings() : split(trim(text), '\n');
}

/// All lines of both, marked, along a longest common subsequence.
Strings merged(const Strings& before, const Strings& after) {
  // common[i][j] is that subsequence's length from those lines on.
  std::vector common(before.size() + 1, std::vector<uint16_t>(after.size() + 1));
  for (size_t i = before.size(); i-- > 0;) {
    for (size_t j = after.size(); j-- > 0;) {
      common[i][j] = before[i] == after[j] ? common[i + 1][j + 1] + 1
                                           : std::max(common[i + 1][j], common[i][j + 1]);
    }
  }
  Strings lines;
  for (size_t i = 0, j = 0; i < before.size() || j < after.size();) {
    if (i < before.size() && j < after.size() && before[i] == after[j]) {
      lines.push_back("  " + before[i++]);
      ++j;
    } else if (j == after.size() || (i < before.size() && common[i + 1][j] >= common[i][j + 1])) {
      lines.push_back("- " + before[i++]);
    } else {
      lines.push_back("+ " + after[j++]);
    }
  }
  return lines;
}

}  // namespace

std::string line_diff(std::string_view before, std::string_view after) {
  if (before == after) return {};
  constexpr ptrdiff_t kContext = 2;
  const Strings lines = merged(lines_of(before), lines_of(after));
  std::string diff;
  for (ptrdiff_t i = 0; i < std::ssize(lines); ++i) {
    const bool near_change =
        std::any_of(lines.begin() + std::max<ptrdiff_t>(0, i - kContext),
                    lines.begin() + std::min(std::ssize(lines), i + kContext + 1),
                    [](const std::string& line) { return line[0] != ' '; });
    if (near_change) {
      diff += lines[i] + "\n";
    } else if (!diff.ends_with("  ...\n")) {
      diff += "  ...\n";
    }
  }
  return diff;
}

}  // namespace dimsmith
