#include "cli/status_sources.h"

#include "base/error.h"
#include "base/secrets.h"
#include "cli/running.h"
#include "engine/embedded_engine.h"
#include "pipeline/dictionary_status.h"
#include "pipeline/job_contents.h"
#include "project/unattended.h"
#include "server/timetable.h"
#include "transform/key_versions.h"

namespace dimsmith::cli {
namespace {

/// A night, and two hours for a slow one.
constexpr Micros kUsualMaxAge = kDay + 7200 * kSecond;

/// What waits for a variable that `serve` lacks stays out of the outline.
void unless_unset(const std::function<void()>& read) { Attempted().attempt(read); }

SourceOutline outline_of(const Source& source) {
  if (!source.transform.empty()) return {source.transform, "transform", true};
  if (!source.download.url.empty()) return {source.name, "URL"};
  if (source.is_file()) {
    const std::string folder = source.file.parent_path().filename();
    return {redact(source.file.filename().string()), "file in " + redact(folder) + "/"};
  }
  const std::string connection = source.connection.empty() ? "warehouse.db" : source.connection;
  if (source.is_topic()) return {source.topic.name, "topic on " + connection};
  if (!source.query.empty()) return {source.name, "query on " + connection};
  return {source.table + source.tables, "table on " + connection};
}

void describe_transform(const Transform& transform, TransformOutline& outline) {
  for (const Source& source : transform.sources) outline.sources.push_back(outline_of(source));
  outline.reads_topic = transform.has_topic();
  outline.target = transform.table ? "into " + transform.table->name : "no table";
  if (!transform.dimension) return;
  outline.target = "into " + transform.dimension->table;
  outline.key = transform.dimension->key;
}

/// When a success goes stale: by an alert's max-age, else by the schedules that run it.
class Deadlines {
 public:
  explicit Deadlines(const Project& project) {
    unless_unset([&] {
      for (const Alert& alert : project.alerts()) {
        if (alert.max_age) max_age_ = std::min(*alert.max_age, max_age_.value_or(*alert.max_age));
      }
    });
    unless_unset([&] {
      for (const ScheduledRun& schedule : project.schedules())
        scheduled_.emplace_back(schedule, Selection::of(project, schedule.names));
    });
    unless_unset([&] {
      if (!project.job_names().empty()) in_jobs_ = Selection::of(project, project.job_names());
    });
  }

  StaleFrom of(Strings Selection::*kind, const std::string& name) const {
    if (kind != &Selection::jobs && has(in_jobs_.*kind, name)) return {};
    std::vector<ScheduledRun> schedules;
    for (const auto& [schedule, selection] : scheduled_) {
      if (has(selection.*kind, name)) schedules.push_back(schedule);
    }
    if (max_age_ || schedules.empty())
      return [age = max_age_.value_or(kUsualMaxAge)](Micros success) { return success + age; };
    return [schedules](Micros success) {
      Micros first = kOpenEnd;
      for (const ScheduledRun& schedule : schedules)
        first = std::min(first, stale_from(schedule, success));
      return first;
    };
  }

 private:
  std::optional<Micros> max_age_;
  std::vector<std::pair<ScheduledRun, Selection>> scheduled_;
  Selection in_jobs_;
};

Outline outline_of(const Project& project) {
  const Deadlines deadlines(project);
  Outline outline{.name = project.folder().filename()};
  if (!project.environment_name().empty()) outline.name += " · " + project.environment_name();
  for (const std::string& name : project.transform_names()) {
    TransformOutline transform{.name = name,
                               .target = "needs a variable",
                               .stale_from = deadlines.of(&Selection::transforms, name)};
    unless_unset([&] { describe_transform(project.transform(name), transform); });
    outline.transforms.push_back(std::move(transform));
  }
  for (const std::string& name : project.dictionary_names()) {
    DictionaryOutline shown{.name = name,
                            .stale_from = deadlines.of(&Selection::dictionaries, name)};
    unless_unset([&] {
      const Dictionary& dictionary = project.dictionary(name);
      shown.source = dictionary.has_own_source
                         ? outline_of(project.transform(dictionary.from).sources.at(0))
                         : SourceOutline{dictionary.from, "transform", true};
    });
    outline.dictionaries.push_back(std::move(shown));
  }
  unless_unset([&] {
    outline.servers = spell_each(project.publishes(), [](const Publish& each) { return each.to; });
  });
  unless_unset([&] {
    for (const std::string& name : outermost_jobs(project))
      outline.jobs.push_back({name, deadlines.of(&Selection::jobs, name)});
  });
  unless_unset([&] {
    outline.schedules =
        spell_each(project.schedules(), [](const ScheduledRun& each) { return each.label(); });
  });
  return outline;
}

KeyHistory history_of(const Project& project, const std::string& transform, const Strings& key) {
  constexpr int kMostVersions = 200;
  constexpr int kPatienceSeconds = 8;
  const std::optional<Dimension>& dimension = project.transform(transform).dimension;
  if (!dimension) fail_usage("transform '{}' has no <dimension>", transform);
  Connection connection = project.connection(dimension->connection);
  connection.connect_timeout_seconds =
      std::min(connection.connect_timeout_seconds, kPatienceSeconds);
  connection.timeout_seconds = std::min(connection.timeout_seconds, kPatienceSeconds);
  const DimensionTable table(*dimension, connection, Access::Read);
  const Layout layout = Layout::as_recorded(table);
  const std::unique_ptr<Engine> engine = open_embedded_engine(fs::temp_directory_path());
  const KeyRows found = read_key_versions(*engine, table, layout, typed_key(*engine, layout, key));

  KeyHistory history{.count = found.count};
  Strings selected = {layout.version.alias, layout.tk.alias, layout.start.alias, layout.end.alias};
  const auto first_value = std::ssize(selected);
  for (const Field& field : layout.fields) {
    if (field.is_key) continue;
    history.columns.push_back(field.after.name);
    selected.push_back(field.alias);
  }
  // Tables mark "always" with a time such as 1900-01-01, whatever their zone makes of it.
  const Micros always = std::max(kFirstStart, layout.first_start.value_or(kFirstStart)) + kDay;
  for (const TextRow& row : engine->texts(fmt::format(
           "SELECT {} FROM ({}) LIMIT {} OFFSET {}", join(selected), found.rows.select,
           kMostVersions, found.count - std::min<uint64_t>(found.count, kMostVersions)))) {
    KeyVersion version{row[0].value_or(""),
                       row[1].value_or(""),
                       parse_time(row[2].value_or("")),
                       parse_time(row[3].value_or("")),
                       {row.begin() + first_value, row.end()}};
    if (version.start < always) version.start.reset();
    if (version.end >= layout.open_from()) version.end.reset();
    history.versions.push_back(std::move(version));
  }
  return history;
}

Health health_of(ServerHolding::State state) {
  switch (state) {
    case ServerHolding::State::Current: return Health::Fresh;
    case ServerHolding::State::NotLoaded: return Health::Unknown;
    case ServerHolding::State::Unreachable: return Health::Failed;
    default: return Health::Stale;
  }
}

std::vector<ServerState> servers_of(const Project& project, const std::string& dictionary) {
  const DictionaryStatus status = dictionary_status(project, dictionary);
  if (status.servers.empty() && !status.error.empty()) fail("{}", status.error);
  std::vector<ServerState> servers;
  for (const ServerHolding& each : status.servers) {
    servers.push_back(
        {each.server, health_of(each.state), std::string(name_of(each.state)), redact(each.error)});
  }
  return servers;
}

}  // namespace

StatusSources status_sources(const Invocation& invocation) {
  const auto anew = [options = invocation.options] {
    Invocation fresh;
    fresh.options = options;
    return fresh;
  };
  return {.outline = [anew] { return outline_of(anew().project()); },
          .history =
              [anew](const std::string& transform, const Strings& key) {
                return history_of(anew().project(), transform, key);
              },
          .ask_servers =
              [anew](const std::string& dictionary) {
                return servers_of(anew().project(), dictionary);
              },
          .assets =
              {
#include "status_assets.inc"
              }};
}

}  // namespace dimsmith::cli
