#pragma once

#include <optional>
#include <string>
#include <vector>

namespace dimsmith {

/// An example of what a load does, for people.
struct ChangedKey {
  struct Value {
    std::string column;
    std::optional<std::string> before;
    std::optional<std::string> after;
  };

  std::string change;         ///< "inserted", "versioned", "overwritten" or "closed".
  std::string key;            ///< "id = 7".
  std::vector<Value> values;  ///< Those that differ in the key's open version.
};

}  // namespace dimsmith
