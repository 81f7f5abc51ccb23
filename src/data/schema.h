#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "data/type.h"

namespace dimsmith {

struct Column {
  std::string name;
  Type type;

  bool operator==(const Column&) const = default;
};

using Schema = std::vector<Column>;

/// The item with that name, else the first whose name differs only in letter case, else null.
template <typename Items>
auto find_named(Items& items, std::string_view name) -> decltype(items.data()) {
  decltype(items.data()) found = nullptr;
  for (auto& item : items) {
    if (item.name == name) return &item;
    if (found == nullptr && equals_ignoring_case(item.name, name)) found = &item;
  }
  return found;
}

template <typename Items>
Strings names_of(const Items& items) {
  return spell_each(items, [](const auto& item) { return item.name; });
}

}  // namespace dimsmith
