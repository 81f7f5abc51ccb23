#include "project/definitions.h"

#include <algorithm>

namespace dimsmith {

Definitions::Definitions(const fs::path& folder) {
  embedded.name = "warehouse.db";
  embedded.scheme = "sqlite";
  embedded.database = folder / embedded.name;
  serve.item.url = serve.item.local_url();
  serve.item.data_dir = folder / "published";
}

void settle_name(std::string& name, const Element& root) {
  constexpr size_t kLongest = 100;
  if (!root.has("name")) name = root.path().stem();
  const auto is_safe = [](char c) { return is_word_character(c) || c == '-'; };
  if (name.size() <= kLongest && !name.starts_with('-') && std::ranges::all_of(name, is_safe))
    return;
  throw root.error("name",
                   fmt::format("{} cannot be a name: use up to {} of A-Z, a-z, 0-9, _ and -, with "
                               "no - first{}",
                               show_value(name), kLongest,
                               root.has("name") ? "" : "; rename the file or add name=\"...\""));
}

}  // namespace dimsmith
