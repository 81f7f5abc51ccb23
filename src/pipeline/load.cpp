#include "pipeline/load.h"

#include <algorithm>
#include <deque>
#include <mutex>
#include <set>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/log.h"
#include "base/meter.h"
#include "engine/embedded_engine.h"
#include "pipeline/claims.h"
#include "pipeline/copy_job.h"
#include "pipeline/feed.h"
#include "pipeline/guesses.h"
#include "pipeline/output.h"
#include "transform/dimension_load.h"
#include "transform/examples.h"
#include "transform/sources.h"

namespace dimsmith {
namespace {

using Depth = RunOptions::Depth;

/// One transform on its way through a run.
struct Job {
  struct FileSource {
    const Transform* transform;
    const Source* source;
    Rejects* rejects;
  };

  const Transform* transform = nullptr;
  TransformReport report;
  std::unique_ptr<CopyJob> copy;
  std::vector<FileSource> files;
  Rejects* rejects = nullptr;  ///< Of a copy.
  std::unique_ptr<Feed> own_feed;
  Feed* feed = nullptr;
  Select::Inputs topics;
  /// By source name. A copy may run transforms of its own making.
  std::map<const Transform*, std::map<std::string, Schema>> source_columns;

  void attempt(const std::function<void()>& step) {
    const Stopwatch stopwatch;
    report.attempt(step);
    report.seconds += stopwatch.seconds();
  }
};

/// Does one job after another, on one thread and in one session.
class Worker {
 public:
  Worker(const Workspace& shared, const RunOptions& options, Sources& sources)
      : workspace_(Workspace::beside(shared)),
        engine_(*workspace_.engine),
        options_(options),
        sources_(sources) {}

  /// Takes over what the transform will read of earlier ones.
  void prepare(const Transform& transform, const Workspace& shared) {
    for (const Source& source : transform.sources) {
      if (const auto found = shared.results.find(source.transform); found != shared.results.end())
        workspace_.results.insert(*found);
      if (const auto found = shared.planned.find(source.transform); found != shared.planned.end())
        workspace_.planned.insert(*found);
    }
  }

  void read_files(Job& job) {
    for (const auto& [transform, source, rejects] : job.files) {
      Schema earlier = earlier_guesses(workspace_.project, *transform, *source);
      keep_text_for_table(workspace_, *transform, earlier);
      job.source_columns[transform][source->name] =
          sources_.read_file(engine_, *source, rejects, earlier);
    }
  }

  /// Gives false if no message has shown the columns yet, so that there is nothing to do.
  bool read_topics(Job& job) {
    const Transform& transform = *job.transform;
    if (options_.feed == nullptr)
      job.own_feed = std::make_unique<Feed>(workspace_, transform, options_, false);
    job.feed = job.own_feed ? job.own_feed.get() : options_.feed;
    const Topic& first = std::ranges::find_if(transform.sources, &Source::is_topic)->topic;
    Rejects own(first.max_errors, rejects_file(workspace_, options_, transform.name));
    std::optional<Select::Inputs> topics = job.feed->read(engine_, job.copy ? *job.rejects : own);
    if (topics) job.topics = std::move(*topics);
    if (topics && job.copy) return true;
    Rejects& rejects = job.copy ? *job.rejects : own;
    uint64_t read = rejects.count();
    for (const auto& [name, input] : job.topics) read += input.storage.rows;
    rejects.conclude(read);
    if (rejects.count() > 0) {
      log::warn("transform '{}' left out {}; see {}", transform.name,
                count_of(rejects.count(), "message"), rejects.path().string());
    }
    return topics.has_value();
  }

  void hand_over(Workspace& shared) {
    shared.results.merge(std::exchange(workspace_.results, {}));
    shared.planned.merge(std::exchange(workspace_.planned, {}));
  }

  void execute(Job& job, std::optional<Uninterrupted>& committing) {
    const Transform& transform = *job.transform;
    const auto last_moment = [&] { committing.emplace(); };
    if (transform.has_topic() && !read_topics(job)) return;
    const Meter meter("transform " + transform.name);
    if (job.copy) {
      const auto rows_of = [&](const Transform& part) {
        const bool is_bare = !job.topics.empty() && part.select.empty() && part.checks.empty();
        return is_bare ? job.topics.begin()->second.storage : compute(select_of(job, part));
      };
      return job.copy->run(workspace_, rows_of, job.feed, job.report, last_moment);
    }
    Select select = select_of(job, transform);
    job.report.columns = select.schema();
    if (options_.depth == Depth::Check) return rehearse(transform, select.rehearse());
    if (transform.dimension) return load_dimension(job, select, last_moment);
    job.report.counts.read = (workspace_.results[transform.name] = select.all()).rows;
  }

 private:
  Select select_of(Job& job, const Transform& transform) {
    Select::Inputs inputs = upstream_of(transform);
    inputs.merge(job.topics);
    std::map<std::string, Schema>& columns = job.source_columns[&transform];
    for (const auto& [name, input] : inputs) columns[name] = input.schema;
    return {engine_, transform, columns, [this, &transform, inputs]() mutable {
              for (const Source& source : transform.sources) {
                if (!inputs.contains(source.name))
                  inputs[source.name] = sources_.take(engine_, source);
              }
              return inputs;
            }};
  }

  Table compute(Select select) const {
    return options_.depth == Depth::Check ? select.rehearse() : select.all();
  }

  void load_dimension(Job& job, Select& select, const std::function<void()>& last_moment) {
    const Transform& transform = *job.transform;
    TransformReport& report = job.report;
    const bool writes = options_.depth == Depth::Load;
    DimensionLoad load(engine_, transform, target_of(workspace_.project, transform), select,
                       {.time = options_.time,
                        .allow_deletes = options_.allow_deletes,
                        .access = writes ? Access::Write : Access::Read,
                        .state_folder = workspace_.project.state_folder(),
                        .saves_memory = is_embedded_engine_limited()});
    if (job.feed != nullptr) {
      load.set_bookmarks(job.feed->advance(load.bookmarks()));
      load.set_facts(job.feed->facts(select));
    }
    load.plan();
    if (writes) {
      load.commit(last_moment);
    } else {
      report.ddl = load.ddl();
      report.examples = describe_examples(engine_, load.changes(), load.layout());
      keep_planned(transform, load.layout(), load.planned_versions());
    }
    report.counts = load.changes().counts;
  }

  std::map<std::string, Input> upstream_of(const Transform& transform) {
    std::map<std::string, Input> inputs;
    for (const Source& source : transform.sources) {
      if (source.transform.empty()) continue;
      const Output output = read_output(workspace_, workspace_.project.transform(source.transform),
                                        source.history ? Versions::All : Versions::Open);
      inputs[source.name] = {output.schema, output.select, output.table};
    }
    return inputs;
  }

  /// Leaves later transforms the right columns and no rows.
  void rehearse(const Transform& transform, const Table& no_rows) {
    if (!transform.dimension) {
      workspace_.results[transform.name] = no_rows;
      return;
    }
    const DimensionTable table(*transform.dimension, target_of(workspace_.project, transform),
                               Access::Read);
    const Layout layout = Layout::for_load(table, no_rows.schema);
    const Incoming steering_columns_checked(layout, no_rows);
    std::vector<Slot> absent = layout.slots();
    for (Slot& slot : absent) slot.before.reset();
    keep_planned(transform, layout, read_slots(engine_, table.target(), layout.table, absent, {}));
  }

  void keep_planned(const Transform& transform, const Layout& layout, const StoredRows& versions) {
    workspace_.planned[transform.name] =
        std::make_shared<PlannedTable>(PlannedTable{layout, versions});
  }

  Workspace workspace_;
  Engine& engine_;
  const RunOptions& options_;
  Sources& sources_;
};

class Run {
 public:
  using Finished = std::function<void(const TransformReport&)>;

  Run(Workspace& workspace, const Strings& names, const RunOptions& options)
      : workspace_(workspace),
        project_(workspace.project),
        options_(options),
        sources_(*workspace.engine, project_,
                 {project_.state_folder(), options.depth == Depth::Load, options.full}) {
    for (const std::string& name : names) {
      Attempted().attempt([&] { written_files_.insert(written_file(project_.transform(name))); });
    }
    written_files_.erase("");
    for (const std::string& name : names) add(name);
  }

  void finish(const Finished& finished) {
    if (options_.depth != Depth::Check) sources_.start();
    while (workers_.size() < std::min(options_.jobs, jobs_.size()))
      workers_.emplace_back(workspace_, options_, sources_);
    schedule_.run(workers_.size(),
                  [&](size_t job, size_t worker) { work(jobs_[job], workers_[worker], finished); });
    // Only now, so that a run which is killed in a later transform can simply be run again.
    for (const Job& job : jobs_) {
      if (job.copy && job.report.error.empty()) job.copy->confirm();
    }
  }

 private:
  /// Adds a transform, after those without a target that it reads: they keep no rows between runs.
  void add(const std::string& name) {
    if (workspace_.results.contains(name) || !added_.insert(name).second) return;
    Job job{.report = {.name = name}};
    std::vector<Claim> claims;
    job.attempt([&] {
      job.transform = &project_.transform(name);
      if (job.transform->table) {
        job.copy = std::make_unique<CopyJob>(workspace_, *job.transform, options_, sources_,
                                             !shares_a_file(*job.transform));
        job.copy->add_sources(
            [&](const Transform& part, Rejects& rejects) { add_sources(job, part, &rejects); });
      } else {
        add_sources(job, *job.transform, nullptr);
      }
      claims = claims_of(project_, *job.transform);
      if (job.copy && job.copy->streams())
        claims.push_back({"stream " + job.transform->sources.front().connection});
    });
    claims.push_back({"transform " + name});
    schedule_.add(claims);
    job.report.place = jobs_.size();
    jobs_.push_back(std::move(job));
  }

  void add_sources(Job& job, const Transform& transform, Rejects* rejects) {
    job.rejects = rejects;
    for (const Source& source : transform.sources) {
      if (source.is_topic()) continue;
      if (source.transform.empty()) {
        job.source_columns[&transform][source.name] = sources_.add(transform, source);
        if (source.is_file()) job.files.push_back({&transform, &source, rejects});
        if (const std::string file = file_of(source); !file.empty())
          readers_of_file_[file].insert(source.connection);
      } else if (!project_.transform(source.transform).has_target()) {
        add(source.transform);
      }
    }
  }

  void work(Job& job, Worker& worker, const Finished& finished) {
    std::optional<Uninterrupted> committing;
    job.attempt([&] {
      wait_for_readers(*job.transform);
      const std::lock_guard lock(mutex_);
      for (const Source& source : job.transform->sources) {
        if (failed_.contains(source.transform))
          fail("not run, because transform '{}' failed", source.transform);
      }
      worker.prepare(*job.transform, workspace_);
    });
    job.attempt([&] { worker.read_files(job); });
    job.attempt([&] { worker.execute(job, committing); });
    job.topics.clear();
    keep_types(job);
    const std::lock_guard lock(mutex_);
    if (!job.report.error.empty()) failed_.insert(job.report.name);
    worker.hand_over(workspace_);
    finished(job.report);
  }

  void keep_types(Job& job) const {
    if (options_.depth != Depth::Load || !job.report.error.empty() || job.report.counts.read == 0)
      return;
    for (auto& [transform, columns] : job.source_columns) {
      for (const Source& source : transform->sources)
        keep_guesses(project_, *transform, source, columns[source.name]);
    }
  }

  /// Both give the path of a SQLite file, or else nothing.
  std::string written_file(const Transform& transform) const {
    if (!transform.has_target() || !target_of(project_, transform).host.empty()) return {};
    return database_of(target_of(project_, transform));
  }
  std::string file_of(const Source& source) const {
    if (source.connection.empty() || !project_.connection(source.connection).host.empty())
      return {};
    return database_of(project_.connection(source.connection));
  }

  /// Whether it reads a SQLite file that this run writes, where a reader keeps the writer waiting.
  bool shares_a_file(const Transform& reader) const {
    return !reader.sources.empty() && written_files_.contains(file_of(reader.sources.front()));
  }

  void wait_for_readers(const Transform& writer) {
    const auto found = readers_of_file_.find(written_file(writer));
    if (found == readers_of_file_.end()) return;
    for (const std::string& connection : found->second) sources_.wait_for(connection);
  }

  Workspace& workspace_;
  const Project& project_;
  const RunOptions& options_;
  std::set<std::string> written_files_;
  std::map<std::string, std::set<std::string>> readers_of_file_;  ///< Connections, by name.
  std::set<std::string> added_;
  Schedule schedule_;
  std::deque<Worker> workers_;
  std::vector<Job> jobs_;
  Sources sources_;   ///< After the jobs, whose sources its threads read.
  std::mutex mutex_;  ///< For `failed_` and the workspace's results.
  std::set<std::string> failed_;
};

}  // namespace

void run_transforms(Workspace& workspace, const Strings& names, const RunOptions& options,
                    const std::function<void(const TransformReport&)>& finished) {
  Run(workspace, names, options).finish(finished);
}

const Table& result_of(Workspace& workspace, const Transform& transform) {
  if (!workspace.results.contains(transform.name)) {
    run_transforms(workspace, {transform.name}, {.depth = Depth::Plan},
                   [](const TransformReport& report) {
                     if (!report.error.empty())
                       fail("transform '{}': {}", report.name, report.error);
                   });
  }
  return workspace.results.at(transform.name);
}

}  // namespace dimsmith
