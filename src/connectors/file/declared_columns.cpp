#include "connectors/file/declared_columns.h"

#include <algorithm>
#include <set>

#include "base/error.h"

namespace dimsmith {

std::vector<const Column*> match_declared(const Strings& names, const Schema& declared,
                                          bool sparse) {
  std::vector<const Column*> matches;
  std::set<std::string_view> seen;
  Strings undeclared;
  for (const std::string& name : names) {
    if (!seen.insert(name).second) fail("two columns are named {}", show_value(name));
    const Column* match = find_named(declared, name);
    if (match != nullptr && match->name != name && has(names, match->name)) match = nullptr;
    if (match == nullptr) {
      undeclared.push_back(name);
    } else if (std::ranges::count(matches, match) > 0) {
      fail("two columns are named {}, in different letter case", show_value(match->name));
    }
    matches.push_back(match);
  }
  for (const Column& column : declared) {
    if (std::ranges::count(matches, &column) > 0) continue;
    const std::string suggestion = did_you_mean(column.name, undeclared);
    // Short names are near each other by chance, as `zip` and `id` are.
    constexpr size_t kTellingLength = 6;
    const bool misspelt = !suggestion.empty() && column.name.size() >= kTellingLength;
    if (sparse && column.type.nullable && !misspelt) continue;
    fail("it has no column '{}'{}", column.name,
         suggestion.empty() ? "; it has " + join(spell_each(names, show_value)) : suggestion);
  }
  return matches;
}

}  // namespace dimsmith
