#include "pipeline/copy_job.h"

#include <algorithm>

#include <fnmatch.h>

#include "base/log.h"
#include "connectors/http/client.h"
#include "connectors/registry.h"
#include "data/batch_builder.h"
#include "pipeline/claims.h"
#include "pipeline/feed.h"

namespace dimsmith {
namespace {

using Depth = RunOptions::Depth;

bool matches(const std::string& pattern, const std::string& name) {
  return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

Strings matching_tables(Database& database, const Source& source) {
  const Strings patterns = spell_each(split(source.tables, ','), trim);
  Strings names;
  for (const auto& [name, is_view] : database.tables()) {
    const bool is_named = std::ranges::any_of(
        patterns, [&, text = name](const std::string& pattern) { return matches(pattern, text); });
    if (is_named && !is_view && !name.starts_with("dimsmith_")) names.push_back(name);
  }
  for (const std::string& pattern : patterns) {
    if (std::ranges::any_of(names, [&](const std::string& name) { return matches(pattern, name); }))
      continue;
    fail("{}: no table matches '{}'", source.origin, pattern);
  }
  return names;
}

/// Another source's row with the same key would pass for one that has been appended.
void require_sole_writer(const Project& project, const Transform& appender) {
  for (const std::string& name : project.transform_names()) {
    bool is_rival = false;
    Attempted().attempt([&] {
      const Transform& other = project.transform(name);
      is_rival =
          name != appender.name && other.table &&
          equals_ignoring_case(other.table->name, appender.table->name) &&
          (!contains(other.table->name, "*") ||
           other.sources.at(0).tables == appender.sources.at(0).tables) &&
          database_of(target_of(project, other)) == database_of(target_of(project, appender));
    });
    if (!is_rival) continue;
    fail_usage(
        "{}: transform '{}' writes this table too, so an incremental append needs 'key' on its "
        "<table>, with columns that tell all their rows apart",
        appender.table->origin, name);
  }
}

bool is_bare_copy(const Transform& transform) {
  if (!transform.select.empty() || !transform.checks.empty() || !transform.variables.empty() ||
      transform.has_topic())
    return false;
  const Source& source = transform.sources.front();
  return !source.connection.empty() && source.declared.empty() && source.incremental.empty() &&
         source.row_number.empty() && !source.empty_is_null;
}

}  // namespace

fs::path rejects_file(const Workspace& workspace, const RunOptions& options,
                      const std::string& stem) {
  std::string time = format_time(options.time);
  std::erase_if(time, [](char c) { return c == '-' || c == ':'; });
  const fs::path folder = options.depth == Depth::Load
                              ? workspace.project.output_folder() / "rejects"
                              : workspace.engine->scratch_parent() / "rejects";
  return folder / fmt::format("{}.{}.jsonl", stem, replace_all(time, " ", "T"));
}

void keep_text_for_table(Workspace& workspace, const Transform& transform, Schema& guesses) {
  if (!transform.table || !transform.select.empty() || !transform.sources.front().is_file()) return;
  const Copy copy(*workspace.engine, *transform.table,
                  workspace.project.connection(transform.table->connection),
                  {.access = Access::Read});
  for (const StoredColumn& column : copy.columns().value_or(StoredColumns())) {
    const Column* guess = find_named(guesses, column.name);
    if (column.type.kind != Kind::String || (guess != nullptr && guess->type.kind == Kind::String))
      continue;
    std::erase_if(guesses,
                  [&](const Column& each) { return equals_ignoring_case(each.name, column.name); });
    guesses.push_back({column.name, Type::text().with_nullable(column.type.nullable)});
  }
}

CopyJob::Part::Part(const Transform& its_transform, const fs::path& its_rejects)
    : transform(its_transform),
      table(transform.table.value()),
      rejects(table.max_errors, its_rejects) {}

CopyJob::CopyJob(const Workspace& workspace, const Transform& transform, const RunOptions& options,
                 Sources& sources, bool may_stream)
    : workspace_(workspace),
      transform_(transform),
      options_(options),
      sources_(sources),
      may_stream_(may_stream) {
  if (transform.sources.empty() || transform.sources.front().tables.empty()) {
    add_part(transform, transform.name);
    return;
  }
  has_many_ = true;
  const Source& source = transform.sources.front();
  for (const std::string& name : matching_tables(sources.database_of(source), source)) {
    Transform one = transform;
    one.sources.front().table = name;
    one.table->name = replace_all(one.table->name, "*", name);
    add_part(one, transform.name + "." + http::escape(name));
  }
}

void CopyJob::add_part(const Transform& transform, const std::string& file_stem) {
  Part& part = parts_.emplace_back(transform, rejects_file(workspace_, options_, file_stem));
  if (part.table.key == Strings{"*"}) {
    part.table.key = open_source(workspace_.project.connection(part.table.connection))
                         ->primary_key(part.table.name);
    if (part.table.key.empty())
      fail("{}: table '{}' is missing or has no primary key, so name the columns of 'key'",
           part.table.origin, part.table.name);
  }
  narrow(part);
  if (part.table.mode != PlainTable::Mode::Upsert || !part.table.key.empty()) return;
  const Source& source = transform.sources.front();
  part.table.key =
      !source.key.empty() ? source.key : sources_.database_of(source).primary_key(source.table);
  if (part.table.key.empty()) {
    fail("{}: table '{}' has no primary key, so it needs a <table> of its own with 'key'",
         part.table.origin, source.table);
  }
}

void CopyJob::narrow(Part& part) {
  const Project& project = workspace_.project;
  const Source* found = source_of_increments(*workspace_.engine, part.transform);
  if (found == nullptr) return;
  if (part.table.mode == PlainTable::Mode::Append) {
    if (part.table.key.empty()) require_sole_writer(project, transform_);
    part.table.key.clear();  // It only finds rows again, and may repeat in the table.
  }
  Source& source = *find_named(part.transform.sources, found->name);
  with_context(context_of(source), [&] {
    part.increment.emplace(*workspace_.engine, part.transform, source, sources_.database_of(source),
                           project.connection(source.connection),
                           project.connection(part.table.connection), options_.full);
  });
}

void CopyJob::add_sources(const std::function<void(const Transform&, Rejects&)>& add) {
  for (Part& part : parts_) {
    if (may_stream_ && is_bare_copy(part.transform)) {
      part.streamed = sources_.add_streamed(part.transform.sources.front());
    } else {
      add(part.transform, part.rejects);
    }
  }
}

void CopyJob::run(Workspace& workspace, const Compute& compute, Feed* feed, TransformReport& report,
                  const std::function<void()>& last_moment) {
  report.copied.emplace();
  if (!has_many_) return run_part(workspace, parts_.front(), compute, feed, report, last_moment);
  Strings errors;
  for (Part& part : parts_) {
    Attempted attempt;
    attempt.attempt([&] { run_part(workspace, part, compute, feed, report, [] {}); });
    if (!attempt.error.empty())
      errors.push_back(
          fmt::format("table '{}': {}", part.transform.sources.front().table, attempt.error));
  }
  if (!errors.empty())
    fail("{} of {} failed:\n  {}", errors.size(), count_of(parts_.size(), "table"),
         join(errors, "\n  "));
}

void CopyJob::run_part(Workspace& workspace, Part& part, const Compute& compute, Feed* feed,
                       TransformReport& report, const std::function<void()>& last_moment) {
  Engine& engine = *workspace.engine;
  const bool is_check = options_.depth == Depth::Check;
  Table result = part.streamed ? Table{*part.streamed} : compute(part.transform);
  report.columns = result.schema;
  if (part.increment) part.increment->require_identity(result.schema);
  Copy& copy = part.copy.emplace(
      engine, part.table, workspace_.project.connection(part.table.connection),
      CopyOptions{.sender = transform_.name,
                  .allow_deletes = options_.allow_deletes || options_.allow_emptying || is_check,
                  .access = options_.depth == Depth::Load ? Access::Write : Access::Read});
  if (options_.depth != Depth::Load && !copy.columns()) {
    Schema columns = result.schema;
    if (const std::string& tk = part.table.technical_key; !tk.empty())
      columns.insert(columns.begin(), {tk, Type::integer(64)});
    workspace.results[transform_.name] = engine.stage(*stream_of(columns, {}));
  }
  const std::unique_ptr<Engine> session = engine.new_session();
  try {
    RowStreamPtr rows = is_check        ? stream_of(result.schema, {})
                        : part.streamed ? sources_.take_stream(part.transform.sources.front())
                                        : nullptr;
    if (feed != nullptr) {
      if (feed->has_table() && !copy.columns())
        fail("table '{}' has just been dropped", part.table.name);
      copy.finish_earlier();
      copy.set_bookmarks(feed->advance(copy.bookmarks()));
    }
    uint64_t present = 0;
    if (part.increment && part.increment->begin(copy) && !is_check) {
      if (rows) result = engine.stage(*std::exchange(rows, {}));
      const uint64_t read = result.rows;
      result = part.increment->without_present(engine, result);
      present = read - result.rows;
    }
    if (!rows) rows = session->stream("SELECT * FROM " + result.from, result.schema);
    Counts counts = copy.write(std::move(rows), part.rejects, last_moment);
    counts += {.read = present, .unchanged = present};
    report.copied->push_back({part.table.name, counts, part.rejects.count(),
                              part.rejects.count() > 0 && options_.depth == Depth::Load
                                  ? part.rejects.path().string()
                                  : ""});
    report.counts += counts;
  } catch (const Error&) {
    copy.close();
    throw;
  }
  copy.close();
  if (options_.depth == Depth::Plan)
    report.ddl.insert(report.ddl.end(), copy.ddl().begin(), copy.ddl().end());
}

void CopyJob::confirm() {
  for (Part& part : parts_) {
    try {
      if (part.copy) part.copy->confirm();
    } catch (const Error& error) {
      log::warn(
          "if the next run appends the very same rows to table '{}', it will take them for a "
          "retry: {}",
          part.table.name, error.what());
    }
  }
}

}  // namespace dimsmith
