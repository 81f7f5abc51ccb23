#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>
#include <unistd.h>

#include "base/error.h"
#include "cli/connection_options.h"
#include "cli/console.h"
#include "connectors/clickhouse/clickhouse_database.h"
#include "connectors/registry.h"

// The four commands that look at a database.
namespace dimsmith::cli {
namespace {

void print_lines(const Strings& lines) {
  for (const std::string& line : lines) print(line + "\n");
}

Exit ping(Invocation& invocation) {
  const Connection connection = chosen_connection(invocation);
  const Stopwatch stopwatch;
  const std::string version = version_of(connection);
  const double milliseconds = std::round(stopwatch.seconds() * 1000);
  if (invocation.json()) {
    print_json({{"status", "ok"}, {"version", version}, {"seconds", milliseconds / 1000}});
  } else {
    print(fmt::format("{} answered in {:.0f} ms\n", version, milliseconds));
  }
  return Exit::Done;
}

Exit databases(Invocation& invocation) {
  const Strings names = open_source(chosen_connection(invocation))->databases();
  invocation.json() ? print_json({{"databases", names}}) : print_lines(names);
  return Exit::Done;
}

Exit tables(Invocation& invocation) {
  const Connection connection = chosen_connection(invocation);
  if (connection.scheme == "mysql" && connection.database.empty()) {
    fail_usage("the URL names no database; 'dimsmith databases' lists them");
  }
  std::vector<ListedTable> listed = open_source(connection)->tables();
  const Strings all = names_of(listed);
  std::erase_if(listed, [](const ListedTable& table) { return !table.is_view; });
  invocation.json() ? print_json({{"tables", all}, {"views", names_of(listed)}}) : print_lines(all);
  return Exit::Done;
}

struct DescribedColumn {
  std::string name;
  std::string type;
  bool in_key = false;
};

std::vector<DescribedColumn> columns_of(Database& database, const std::string& table) {
  const Strings known = names_of(database.tables());
  const Strings parts = has(known, table) ? Strings{table} : split(table, '.');
  const std::string relation =
      join(spell_each(parts, [&](const std::string& part) { return database.name(part); }), ".");
  std::vector<DescribedColumn> columns;
  try {
    // ClickHouse has columns that SELECT * leaves out.
    if (const auto* clickhouse = dynamic_cast<ClickHouseDatabase*>(&database)) {
      for (const TextRow& row : clickhouse->spelled_columns(relation)) {
        columns.push_back({row[0].value_or(""), row[1].value_or("")});
      }
      return columns;
    }
    const Strings key = database.primary_key(table);
    for (const auto& [name, type] : database.describe(relation))
      columns.push_back({name, type.sql(), has(key, name)});
    return columns;
  } catch (const Error& error) {
    if (has(known, table) || contains(error.what(), "you meant")) throw;
    const std::string_view reason = error.what();
    fail("{}{}", reason.substr(0, reason.find_last_not_of('.') + 1), did_you_mean(table, known));
  }
}

Exit describe(Invocation& invocation) {
  const std::string& table = invocation.arguments.front();
  const auto columns = columns_of(*open_source(chosen_connection(invocation)), table);
  if (invocation.json()) {
    Json listed = Json::array();
    for (const auto& [name, type, in_key] : columns) {
      listed.push_back({{"name", name},
                        {"type", type},
                        {"nullable", Type::parse(type).nullable},
                        {"primary_key", in_key}});
    }
    print_json({{"table", table}, {"columns", listed}});
    return Exit::Done;
  }
  const bool aligned = isatty(STDOUT_FILENO) != 0;
  size_t width = 0;
  for (const DescribedColumn& column : columns)
    width = std::max(width, aligned ? column.name.size() : 0);
  print_lines(spell_each(columns, [&](const DescribedColumn& column) {
    Strings cells = {fmt::format("{:<{}}", column.name, width), column.type};
    if (column.in_key) cells.emplace_back("primary key");
    return join(cells, aligned ? "  " : "\t");
  }));
  return Exit::Done;
}

}  // namespace

extern const Command kPing = {.name = "ping",
                              .summary = "logs in to a database, and shows its version",
                              .options = with_connection_options(),
                              .run = ping};

extern const Command kDatabases = {.name = "databases",
                                   .summary = "lists a server's databases",
                                   .options = with_connection_options(),
                                   .run = databases};

extern const Command kTables = {.name = "tables",
                                .summary = "lists a database's tables and views",
                                .options = with_connection_options(),
                                .run = tables};

extern const Command kDescribe = {.name = "describe",
                                  .arguments = "TABLE",
                                  .summary = "shows a table's columns, with their ClickHouse types",
                                  .fewest_arguments = 1,
                                  .most_arguments = 1,
                                  .options = with_connection_options(),
                                  .run = describe};

}  // namespace dimsmith::cli
