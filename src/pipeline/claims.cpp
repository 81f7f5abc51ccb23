#include "pipeline/claims.h"

#include <algorithm>

namespace dimsmith {
namespace {

void claim_target(const Project& project, const Transform& transform, bool only_reads,
                  std::vector<Claim>& claims) {
  if (!transform.has_target()) return;
  const Connection& connection = target_of(project, transform);
  const std::string database = database_of(connection);
  const std::optional<PlainTable>& table = transform.table;
  const std::string& name = table ? table->name : transform.dimension->table;
  // Whatever its database: two URLs may well mean the same one.
  claims.push_back({"table " + to_lower(name), only_reads});
  // A file has one writer at a time. A user's statements and a pattern may name any table.
  const bool needs_all =
      connection.host.empty() ||
      (table && (!table->before.empty() || !table->after.empty() || contains(name, "*")));
  claims.push_back({"database " + database, only_reads || !needs_all});
  // Foreign keys may tie plain tables to each other.
  if (table && !only_reads && !connection.scheme.starts_with("clickhouse"))
    claims.push_back({"plain tables " + database});
}

/// Whether `transform` is `origin`, or is worked out from it each time.
bool shows_rows_of(const Project& project, const std::string& transform,
                   const std::string& origin) {
  if (transform == origin) return true;
  const Transform& reader = project.transform(transform);
  return !reader.has_target() && std::ranges::any_of(reader.sources, [&](const Source& source) {
    return !source.transform.empty() && shows_rows_of(project, source.transform, origin);
  });
}

}  // namespace

Strings dictionaries_showing(const Project& project, const std::string& transform) {
  Strings dictionaries = project.dictionary_names();
  std::erase_if(dictionaries, [&](const std::string& name) {
    return !shows_rows_of(project, project.dictionary(name).from, transform);
  });
  return dictionaries;
}

const Connection& target_of(const Project& project, const Transform& transform) {
  return project.connection(transform.table ? transform.table->connection
                                            : transform.dimension.value().connection);
}

std::string database_of(const Connection& connection) {
  if (connection.host.empty()) {
    std::error_code ignored;
    return fs::weakly_canonical(connection.database, ignored);
  }
  return to_lower(connection.host) + ":" + std::to_string(connection.port) + "/" +
         connection.database;
}

std::vector<Claim> claims_of(const Project& project, const Transform& transform) {
  std::vector<Claim> claims;
  claim_target(project, transform, false, claims);
  for (const Source& source : transform.sources) {
    if (source.transform.empty()) continue;
    claims.push_back({"transform " + source.transform, true});
    claim_target(project, project.transform(source.transform), true, claims);
  }
  return claims;
}

}  // namespace dimsmith
