#include "engine/sql.h"

#include <algorithm>

#include <poll.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/console.h"
#include "dictionary/render.h"
#include "engine/embedded_engine.h"
#include "engine/script.h"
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

/// A reader that leaves early, as `head` does, is no failure.
bool print_for_reader(std::string_view output) {
  try {
    print(output);
    return true;
  } catch (const Error&) {
    pollfd out{.fd = STDOUT_FILENO};
    if (poll(&out, 1, 0) == 1 && (out.revents & POLLERR) != 0) finish(Exit::Done);
    throw;
  }
}

/// The rows stay as the engine printed them: a JSON library would round the long numbers.
void print_as_json(const std::shared_ptr<Engine>& engine, const Statement& statement) {
  engine->execute("SET output_format_json_validate_utf8 = 1");
  std::string output;
  size_t line_count = 0;
  stream_statement(engine, statement, "JSONCompactEachRowWithNames", [&](std::string_view piece) {
    output += piece;
    line_count += std::ranges::count(piece, '\n');
    return line_count <= kMostJsonRows + 1;
  });
  const Strings lines = split(output, '\n');
  const size_t found = line_count == 0 ? 0 : line_count - 1;
  const Strings rows(lines.begin() + (line_count == 0 ? 0 : 1),
                     lines.begin() + static_cast<long>(std::min(line_count, kMostJsonRows + 1)));
  print(fmt::format(R"({{"columns":{},"rows":[{}],"row_count":{},"truncated":{}}})"
                    "\n",
                    line_count == 0 ? "[]" : lines.front(), join(rows, ","), rows.size(),
                    found > rows.size()));
}

Exit run_sql(Invocation& invocation) {
  const std::vector<Statement> script = split_script(invocation.arguments.front());
  if (script.empty()) fail_usage("the statement is empty");
  if (invocation.json() && (invocation.has("format") || !script.back().format.empty())) {
    fail_usage("--json takes no other format");
  }
  const std::shared_ptr<Engine> engine = open_embedded_engine(fs::temp_directory_path());
  std::vector<OpenSnapshot> snapshots;
  if (fs::exists(invocation.folder() / "dictionaries")) {
    snapshots = create_dictionaries(*engine, invocation.project(), script);
  }
  const std::string format = invocation.value("format").value_or(
      isatty(STDOUT_FILENO) != 0 ? "PrettyCompact" : "TabSeparated");
  for (const Statement& statement : script) {
    if (!invocation.json()) {
      stream_statement(engine, statement, statement.format.empty() ? format : statement.format,
                       print_for_reader);
    } else if (&statement == &script.back()) {
      print_as_json(engine, statement);
    } else {
      engine->execute(statement.text);
    }
  }
  return Exit::Done;
}

}  // namespace

extern const Command kSql = {
    .name = "sql",
    .arguments = "STATEMENT",
    .summary = "runs ClickHouse SQL in the embedded engine, with the dictionaries at hand",
    .fewest_arguments = 1,
    .most_arguments = 1,
    .options = {{"format", "F",
                 "a ClickHouse format (default: a table, or TabSeparated if piped)"}},
    .run = run_sql};

}  // namespace dimsmith::cli
