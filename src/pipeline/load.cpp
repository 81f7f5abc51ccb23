#include "pipeline/load.h"

#include "base/error.h"
#include "base/interrupt.h"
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
  std::map<std::string, Schema> source_columns;
  TransformReport report;

  void attempt(const std::function<void()>& step) {
    const Stopwatch stopwatch;
    report.attempt(step);
    report.seconds += stopwatch.seconds();
  }
};

class Run {
 public:
  Run(Workspace& workspace, const RunOptions& options)
      : workspace_(workspace),
        engine_(*workspace.engine),
        options_(options),
        sources_(engine_, workspace.project) {}

  /// Adds a transform, after those without a target that it reads: they keep no rows between runs.
  void add(const std::string& name) {
    if (workspace_.results.contains(name) || has(added_, name)) return;
    added_.push_back(name);
    Job job{.report = {.name = name}};
    job.attempt([&] {
      job.transform = &workspace_.project.transform(name);
      for (const Source& source : job.transform->sources) {
        if (source.transform.empty()) {
          job.source_columns[source.name] = sources_.add(*job.transform, source);
        } else if (!workspace_.project.transform(source.transform).dimension) {
          add(source.transform);
        }
      }
    });
    jobs_.push_back(std::move(job));
  }

  void finish(const std::function<void(const TransformReport&)>& finished) {
    if (options_.depth != Depth::Check) sources_.start();
    for (Job& job : jobs_) {
      std::optional<Uninterrupted> committing;
      job.attempt([&] { execute(job, committing); });
      if (!job.report.error.empty()) failed_.push_back(job.report.name);
      finished(job.report);
    }
  }

 private:
  void execute(Job& job, std::optional<Uninterrupted>& committing) {
    const Transform& transform = *job.transform;
    std::map<std::string, Input> inputs = upstream_of(transform);
    for (const auto& [name, input] : inputs) job.source_columns[name] = input.schema;
    Select select(engine_, transform, job.source_columns);
    job.report.columns = select.schema();
    if (options_.depth == Depth::Check) return rehearse(transform, select.rehearse());

    std::optional<DimensionLoad> load;
    if (transform.dimension) {
      load.emplace(
          engine_, transform, target_of(transform), select.schema(),
          LoadOptions{.time = options_.time,
                      .allow_deletes = options_.allow_deletes,
                      .access = options_.depth == Depth::Load ? Access::Write : Access::Read,
                      .state_folder = workspace_.project.state_folder()});
    }
    for (const Source& source : transform.sources) {
      if (source.transform.empty()) inputs[source.name] = sources_.take(source);
    }
    const Table result = select.run(std::exchange(inputs, {}));
    if (!load) {
      job.report.counts.read = result.rows;
      workspace_.results[transform.name] = result;
      return;
    }
    load->plan(result);
    if (options_.depth == Depth::Load) {
      load->commit([&] { committing.emplace(); });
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
    return workspace_.project.connection(transform.dimension.value().connection);
  }

  Workspace& workspace_;
  Engine& engine_;
  const RunOptions& options_;
  Sources sources_;
  std::vector<Job> jobs_;
  Strings added_;
  Strings failed_;
};

}  // namespace

void run_transforms(Workspace& workspace, const Strings& names, const RunOptions& options,
                    const std::function<void(const TransformReport&)>& finished) {
  Run run(workspace, options);
  for (const std::string& name : names) run.add(name);
  run.finish(finished);
}

const Table& result_of(Workspace& workspace, const Transform& transform) {
  if (!workspace.results.contains(transform.name)) {
    run_transforms(workspace, {transform.name}, {}, [](const TransformReport& report) {
      if (!report.error.empty()) fail("transform '{}': {}", report.name, report.error);
    });
  }
  return workspace.results.at(transform.name);
}

}  // namespace dimsmith
