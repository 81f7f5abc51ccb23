#include "engine/sql.h"

#include <algorithm>

#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/log.h"
#include "cli/connection_options.h"
#include "cli/console.h"
#include "cli/format_options.h"
#include "cli/json_result.h"
#include "dictionary/render.h"
#include "engine/embedded_engine.h"
#include "engine/formatting.h"
#include "pipeline/statement_runner.h"
#include "snapshot/store.h"

namespace dimsmith::cli {
namespace {

constexpr size_t kMostJsonRows = 10'000;

bool needs(const std::vector<Statement>& script, const std::string& dictionary) {
  const auto creates = [&](const Statement& each) { return each.created_dictionary == dictionary; };
  const auto mentions = [&](const Statement& each) {
    return contains(each.text, dictionary) || contains(to_lower(each.text), "dictionaries");
  };
  return std::ranges::any_of(script, mentions) && std::ranges::none_of(script, creates);
}

/// The engine loads each on first use, from a snapshot that must stay open until then.
std::vector<OpenSnapshot> create_dictionaries(Engine& engine, const Project& project,
                                              const std::vector<Statement>& script) {
  std::vector<OpenSnapshot> snapshots;
  for (const std::string& name : project.dictionary_names()) {
    if (!needs(script, name)) continue;
    std::optional<OpenSnapshot> open = SnapshotStore(project.serve().data_dir).open(name, "");
    if (!open) continue;
    const std::string rows =
        engine.read_file(open->file.plain_path(), "Native", sql::structure(open->snapshot.schema));
    engine.execute(
        render_local_ddl(Definition::from_json(open->definition), "SELECT * FROM " + rows));
    snapshots.push_back(std::move(*open));
  }
  return snapshots;
}

/// SQLite makes no file by itself here, or a mistyped path would be an empty database.
void make_sqlite_file_for_create(const Connection& connection, std::string_view script) {
  if (connection.scheme != "sqlite" || find_word(trim(script), "CREATE") != 0) return;
  if (!fs::exists(connection.database)) File(connection.database, O_WRONLY | O_CREAT, 0644).sync();
}

Exit run_script(const Invocation& invocation, StatementRunner& runner) {
  const std::vector<Statement> script = runner.split(invocation.arguments.front());
  if (script.empty()) fail_usage("the statement is empty");
  if (invocation.json() && (invocation.has("format") || !script.back().format.empty())) {
    fail_usage("--json takes no other format");
  }
  const std::optional<uint64_t> max_rows = chosen_max_rows(invocation);
  const std::string format = invocation.value("format").value_or(
      isatty(STDOUT_FILENO) != 0 ? "PrettyCompact" : "TabSeparated");
  for (const Statement& statement : script) {
    if (!invocation.json()) {
      const auto changed =
          runner.run(statement, statement.format.empty() ? format : statement.format, max_rows,
                     print_for_reader);
      if (changed.value_or(0) > 0) log::info("{} changed", count_of(*changed, "row"));
    } else if (&statement != &script.back()) {
      runner.run(statement, "Null", {}, [](std::string_view) { return true; });
    } else {
      JsonResult result(max_rows.value_or(kMostJsonRows));
      const auto changed =
          runner.run(statement, JsonResult::kFormat, {}, [&](std::string_view piece) {
            result.take(piece);
            return true;
          });
      print(result.object(changed));
    }
  }
  return Exit::Done;
}

Exit run_sql(Invocation& invocation) {
  const std::string& script = invocation.arguments.front();
  const auto settings = chosen_settings(invocation);
  if (invocation.has("on")) {
    const Connection connection = chosen_connection(invocation);
    make_sqlite_file_for_create(connection, script);
    // Never closed: after --max-rows or a failure, that could read all the rest of the result.
    static const auto runner = runner_on(connection, settings);
    return run_script(invocation, *runner);
  }
  for (const Option& option : with_connection_options()) {
    if (invocation.has(std::string(option.name))) fail_usage("--{} needs --on", option.name);
  }
  const std::shared_ptr<Engine> engine = open_embedded_engine(fs::temp_directory_path());
  std::vector<OpenSnapshot> snapshots;
  if (fs::exists(invocation.folder() / "dictionaries")) {
    snapshots = create_dictionaries(*engine, invocation.project(), split_script(script));
  }
  engine->set(settings);
  return run_script(invocation, *runner_in(engine));
}

}  // namespace

extern const Command kSql = {
    .name = "sql",
    .arguments = "STATEMENT",
    .summary = "runs SQL on a database, or in the embedded engine with the dictionaries at hand",
    .fewest_arguments = 1,
    .most_arguments = 1,
    .options = with_connection_options(
        {{"format", "F", "a ClickHouse format (default: a table, or TabSeparated if piped)"},
         {"max-rows", "N", "prints no more rows of a SELECT (default: all, or 10000 under --json)"},
         kSettingOption}),
    .run = run_sql};

}  // namespace dimsmith::cli
