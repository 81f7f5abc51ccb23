#include "pipeline/load.h"

#include "base/error.h"
#include "base/interrupt.h"
#include "transform/dimension_load.h"
#include "transform/sources.h"

namespace dimsmith {
namespace {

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
      : workspace_(workspace), options_(options), sources_(*workspace.engine, workspace.project) {}

  void add(const std::string& name) {
    Job& job = jobs_.emplace_back(Job{.report = {.name = name}});
    job.attempt([&] {
      job.transform = &workspace_.project.transform(name);
      for (const Source& source : job.transform->sources) {
        job.source_columns[source.name] = sources_.add(*job.transform, source);
      }
    });
  }

  void finish(const std::function<void(const TransformReport&)>& finished) {
    if (options_.depth != RunOptions::Depth::Check) sources_.start();
    for (Job& job : jobs_) {
      std::optional<Uninterrupted> committing;
      job.attempt([&] { execute(job, committing); });
      finished(job.report);
    }
  }

 private:
  void execute(Job& job, std::optional<Uninterrupted>& committing) {
    const Transform& transform = *job.transform;
    Engine& engine = *workspace_.engine;
    Select select(engine, transform, job.source_columns);
    job.report.columns = select.schema();
    if (options_.depth == RunOptions::Depth::Check) return check_target(transform, select.schema());

    std::optional<DimensionLoad> load;
    if (transform.dimension) {
      load.emplace(engine, transform, target_of(transform), select.schema(),
                   LoadOptions{.time = options_.time,
                               .allow_deletes = options_.allow_deletes,
                               .state_folder = workspace_.project.state_folder()});
    }
    const Table result = select.run(inputs_of(transform));
    if (!load) {
      job.report.counts.read = result.rows;
      workspace_.results[transform.name] = result;
      return;
    }
    load->plan(result);
    load->commit([&] { committing.emplace(); });
    job.report.counts = load->changes().counts;
  }

  const Connection& target_of(const Transform& transform) const {
    return workspace_.project.connection(transform.dimension.value().connection);
  }

  void check_target(const Transform& transform, const Schema& selected) const {
    if (!transform.dimension) return;
    const DimensionTable table(*transform.dimension, target_of(transform), Access::Read);
    Layout::for_load(table, selected);
  }

  std::map<std::string, Input> inputs_of(const Transform& transform) {
    std::map<std::string, Input> inputs;
    for (const Source& source : transform.sources) inputs[source.name] = sources_.take(source);
    return inputs;
  }

  Workspace& workspace_;
  const RunOptions& options_;
  Sources sources_;
  std::vector<Job> jobs_;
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
