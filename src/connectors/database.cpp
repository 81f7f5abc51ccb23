#include "connectors/database.h"

#include <set>

#include <fmt/core.h>

namespace dimsmith {

Schema Database::with_distinct_names(Schema columns) {
  const Strings given = names_of(columns);
  std::set<std::string> taken;
  for (Column& column : columns) {
    if (!column.name.empty() && taken.insert(column.name).second) continue;
    const std::string stem = column.name.empty() ? "column" : column.name;
    int number = column.name.empty() ? 1 : 2;
    do {
      column.name = fmt::format("{}_{}", stem, number++);
    } while (has(given, column.name) || !taken.insert(column.name).second);
  }
  return columns;
}

}  // namespace dimsmith
