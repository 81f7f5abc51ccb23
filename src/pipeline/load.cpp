#include "pipeline/load.h"

#include <algorithm>

#include "base/error.h"
#include "base/interrupt.h"
#include "pipeline/copy_job.h"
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
  const Transform* transform = nullptr;
  TransformReport report;
  std::unique_ptr<CopyJob> copy;

  void attempt(const std::function<void()>& step) {
    const Stopwatch stopwatch;
    report.attempt(step);
    report.seconds += stopwatch.seconds();
  }
};

class Run {
 public:
  Run(Workspace& workspace, const Strings& names, const RunOptions& options)
      : workspace_(workspace),
        engine_(*workspace.engine),
        names_(names),
        options_(options),
        sources_(engine_, workspace.project) {}

  /// Adds a transform, after those without a target that it reads: they keep no rows between runs.
  void add(const std::string& name) {
    if (workspace_.results.contains(name) || has(added_, name)) return;
    added_.push_back(name);
    Job job{.report = {.name = name}};
    job.attempt([&] {
      job.transform = &workspace_.project.transform(name);
      if (!job.transform->table) return add_sources(*job.transform, nullptr);
      job.copy = std::make_unique<CopyJob>(workspace_, *job.transform, options_, sources_,
                                           !shares_a_file(*job.transform));
      job.copy->add_sources(
          [&](const Transform& part, Rejects& rejects) { add_sources(part, &rejects); });
    });
    jobs_.push_back(std::move(job));
  }

  void finish(const std::function<void(const TransformReport&)>& finished) {
    if (options_.depth != Depth::Check) sources_.start();
    for (Job& job : jobs_) {
      std::optional<Uninterrupted> committing;
      job.attempt([&] { execute(job, committing); });
      if (!job.report.error.empty()) failed_.push_back(job.report.name);
      keep_types(job);
      finished(job.report);
    }
    // Only now, so that a run which is killed in a later transform can simply be run again.
    for (const Job& job : jobs_) {
      if (job.copy && job.report.error.empty()) job.copy->confirm();
    }
  }

 private:
  void add_sources(const Transform& transform, Rejects* rejects) {
    for (const Source& source : transform.sources) {
      if (source.transform.empty()) {
        Schema earlier = earlier_guesses(workspace_.project, transform, source);
        keep_text_for_table(workspace_, transform, earlier);
        source_columns_[&transform][source.name] =
            sources_.add(transform, source, rejects, earlier);
      } else if (!workspace_.project.transform(source.transform).has_target()) {
        add(source.transform);
      }
    }
  }

  void keep_types(const Job& job) {
    if (options_.depth != Depth::Load || !job.report.error.empty() || job.report.counts.read == 0)
      return;
    for (const Source& source : job.transform->sources) {
      keep_guesses(workspace_.project, *job.transform, source,
                   source_columns_[job.transform][source.name]);
    }
  }

  /// Whether it reads a SQLite file that this run writes, where a reader keeps the writer waiting.
  bool shares_a_file(const Transform& reader) const {
    const Project& project = workspace_.project;
    if (reader.sources.empty() || reader.sources.front().connection.empty()) return false;
    const Connection& source = project.connection(reader.sources.front().connection);
    return source.host.empty() && std::ranges::any_of(names_, [&](const std::string& name) {
             bool same = false;
             Attempted().attempt([&] {
               same = project.transform(name).has_target() &&
                      target_of(project.transform(name)).database == source.database;
             });
             return same;
           });
  }

  /// Runs the SELECT, or for a check rehearses it. `prepare` gets its columns while sources are
  /// read.
  Table compute(const Transform& transform, const std::function<void(const Schema&)>& prepare) {
    std::map<std::string, Input> inputs = upstream_of(transform);
    std::map<std::string, Schema>& columns = source_columns_[&transform];
    for (const auto& [name, input] : inputs) columns[name] = input.schema;
    Select select(engine_, transform, columns);
    if (options_.depth == Depth::Check) return select.rehearse();
    prepare(select.schema());
    for (const Source& source : transform.sources) {
      if (source.transform.empty()) inputs[source.name] = sources_.take(source);
    }
    return select.run(inputs);
  }

  void execute(Job& job, std::optional<Uninterrupted>& committing) {
    const Transform& transform = *job.transform;
    const auto last_moment = [&] { committing.emplace(); };
    if (job.copy) {
      return job.copy->run(
          [&](const Transform& part) { return compute(part, [](const Schema&) {}); }, job.report,
          last_moment);
    }
    std::optional<DimensionLoad> load;
    const Table result = compute(transform, [&](const Schema& selected) {
      if (!transform.dimension) return;
      load.emplace(
          engine_, transform, target_of(transform), selected,
          LoadOptions{.time = options_.time,
                      .allow_deletes = options_.allow_deletes,
                      .access = options_.depth == Depth::Load ? Access::Write : Access::Read,
                      .state_folder = workspace_.project.state_folder()});
    });
    job.report.columns = result.schema;
    if (options_.depth == Depth::Check) return rehearse(transform, result);
    if (!load) {
      job.report.counts.read = result.rows;
      workspace_.results[transform.name] = result;
      return;
    }
    load->plan(result);
    if (options_.depth == Depth::Load) {
      load->commit(last_moment);
    } else {
      job.report.ddl = load->ddl();
      job.report.examples = describe_examples(engine_, load->changes(), load->layout());
      keep_planned(transform, load->layout(), load->planned_versions());
    }
    job.report.counts = load->changes().counts;
  }

  std::map<std::string, Input> upstream_of(const Transform& transform) {
    std::map<std::string, Input> inputs;
    for (const Source& source : transform.sources) {
      if (source.transform.empty()) continue;
      if (has(failed_, source.transform))
        fail("not run, because transform '{}' failed", source.transform);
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
    const DimensionTable table(*transform.dimension, target_of(transform), Access::Read);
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

  const Connection& target_of(const Transform& transform) const {
    return workspace_.project.connection(transform.table ? transform.table->connection
                                                         : transform.dimension.value().connection);
  }

  Workspace& workspace_;
  Engine& engine_;
  const Strings& names_;
  const RunOptions& options_;
  std::vector<Job> jobs_;
  Sources sources_;  ///< After the jobs, whose sources its threads read.
  std::map<const Transform*, std::map<std::string, Schema>> source_columns_;
  Strings added_;
  Strings failed_;
};

}  // namespace

void run_transforms(Workspace& workspace, const Strings& names, const RunOptions& options,
                    const std::function<void(const TransformReport&)>& finished) {
  Run run(workspace, names, options);
  for (const std::string& name : names) run.add(name);
  run.finish(finished);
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
