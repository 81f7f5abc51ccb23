#include "connectors/table_ways.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/log.h"
#include "connectors/registry.h"
#include "data/row_cursor.h"

namespace dimsmith {

Collation collation_of(Database& database, const std::string& table, const std::string& column) {
  // In a UNION, constants take the column's collation.
  const auto equates = [&](std::string_view a, std::string_view b) {
    const std::string from = fmt::format(
        "(SELECT count(DISTINCT v) AS n FROM (SELECT {} AS v FROM {} WHERE 1 = 0 "
        "UNION ALL SELECT {} UNION ALL SELECT {}) AS u) AS t",
        database.name(column), database.name(table), database.text(a), database.text(b));
    return read_as_text(*database.read(database.describe(from), from, {})).at(0).at(0) == "1";
  };
  Collation collation{.ignores_case = equates("a", "A"), .ignores_end_spaces = equates("a", "a ")};
  try {
    collation.ignores_accents = collation.ignores_case && equates("e", "é");
  } catch (const Error& error) {
    log::debug("column '{}' holds no accents: {}", column, error.what());
  }
  return collation;
}

bool cuts_fractions(const Connection& connection) {
  if (connection.scheme != "mysql") return connection.scheme != "postgresql";
  return contains(open_source(connection)->version(), "MariaDB");
}

Connection without_padding(Connection connection) {
  connection.keeps_padding = false;
  return connection;
}

void give_transactions(Target& target, const std::string& table, Access access) {
  if (auto* giver = dynamic_cast<TransactionGiver*>(&target))
    giver->give_transactions(table, access);
}

}  // namespace dimsmith
