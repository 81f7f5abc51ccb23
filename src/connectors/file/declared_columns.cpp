#include "connectors/file/declared_columns.h"

#include <algorithm>
#include <set>

#include "base/error.h"

namespace dimsmith {
namespace {

using Matches = std::vector<const Column*>;

Matches match_names(const Strings& names, const Schema& columns) {
  Matches matches;
  std::set<std::string_view> seen;
  for (const std::string& name : names) {
    if (!seen.insert(name).second) fail("two columns are named {}", show_value(name));
    const Column* match = find_named(columns, name);
    if (match != nullptr && match->name != name && has(names, match->name)) match = nullptr;
    if (match != nullptr && std::ranges::count(matches, match) > 0) {
      fail("two columns are named {}, in different letter case", show_value(match->name));
    }
    matches.push_back(match);
  }
  return matches;
}

std::string nearest_or_all(const std::string& name, const Strings& near, const Strings& all) {
  const std::string suggestion = did_you_mean(name, near);
  return suggestion.empty() ? "; it has " + join(spell_each(all, show_value)) : suggestion;
}

}  // namespace

Matches match_declared(const Strings& names, const FileRules& rules, bool sparse) {
  Matches matches = match_names(names, rules.declared);
  Strings undeclared;
  for (size_t i = 0; i < names.size(); ++i) {
    if (matches[i] == nullptr) undeclared.push_back(names[i]);
  }
  if (rules.for_table) {
    if (undeclared.empty()) return matches;
    const Strings known = names_of(rules.declared);
    fail("the table has no column {} to fill{}", show_value(undeclared[0]),
         nearest_or_all(undeclared[0], known, known));
  }
  for (const Column& column : rules.declared) {
    if (std::ranges::count(matches, &column) > 0) continue;
    // Short names are near each other by chance, as `zip` and `id` are.
    constexpr size_t kTellingLength = 6;
    const bool misspelt =
        !did_you_mean(column.name, undeclared).empty() && column.name.size() >= kTellingLength;
    if (sparse && column.type.nullable && !misspelt) continue;
    fail("it has no column '{}'{}", column.name, nearest_or_all(column.name, undeclared, names));
  }
  const Matches earlier = match_names(names, rules.earlier);
  for (size_t i = 0; i < names.size(); ++i) {
    if (matches[i] == nullptr) matches[i] = earlier[i];
  }
  return matches;
}

std::vector<size_t> match_files(const Strings& names, const Strings& first_names,
                                const std::string& first_file, bool sparse) {
  Schema first;
  for (const std::string& name : first_names) first.push_back({name});
  const Matches matches = match_names(names, first);
  std::vector<size_t> positions;
  for (size_t i = 0; i < names.size(); ++i) {
    if (matches[i] == nullptr) {
      fail("it has a column {}, which {} lacks", show_value(names[i]), first_file);
    }
    positions.push_back(matches[i] - first.data());
  }
  for (const Column& column : first) {
    if (sparse || std::ranges::count(matches, &column) > 0) continue;
    fail("it has no column {}, which {} has", show_value(column.name), first_file);
  }
  return positions;
}

Schema columns_without_a_file(const FileRules& rules) {
  Schema columns = rules.declared;
  for (const Column& column : rules.earlier) {
    if (find_named(rules.declared, column.name) == nullptr) columns.push_back(column);
  }
  return columns;
}

}  // namespace dimsmith
