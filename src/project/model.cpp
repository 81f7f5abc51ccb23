#include "project/model.h"

#include <algorithm>

namespace dimsmith {

bool Transform::has_topic() const { return std::ranges::any_of(sources, &Source::is_topic); }

bool Transform::mentions(std::string_view word) const {
  const auto has_it = [&](const SqlText& sql) {
    return find_word(sql.render([](std::string_view) { return " "; }), word) != std::string::npos;
  };
  return has_it(select) || std::ranges::any_of(checks, has_it, &Check::select);
}

}  // namespace dimsmith
