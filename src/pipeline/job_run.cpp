#include "pipeline/job_run.h"

#include <algorithm>
#include <set>
#include <thread>

#include <fcntl.h>

#include "base/error.h"
#include "base/log.h"
#include "connectors/registry.h"
#include "engine/sql.h"
#include "pipeline/claims.h"
#include "pipeline/job_contents.h"

namespace dimsmith {
namespace {

using StepKind = JobStep::Kind;

constexpr size_t kMostRepeats = 100;
constexpr size_t kMostStepsRun = 10'000;

/// How a step, or a path of steps, ended.
struct Verdict {
  bool yes = true;  ///< Chooses the hops.
  bool is_error = false;
  Attempted cause;  ///< Unless it is a plain yes.

  bool succeeded() const { return yes && !is_error; }
};

bool is_true(const Workspace& workspace, const SqlText& condition) {
  const std::string select =
      fmt::format("SELECT if(({}\n), 1, 0)", condition.render([](auto v) { return sql::text(v); }));
  return trim(workspace.engine->run(select, "TabSeparated")) == "1";
}

/// Gives the number of rows that the statements changed.
uint64_t run_sql(const Project& project, const JobStep& step, size_t& done) {
  const Connection& connection = project.connection(step.connection);
  if (connection.scheme == "sqlite" && !fs::exists(connection.database)) {
    File(connection.database, O_WRONLY | O_CREAT, 0644).sync();
  }
  const std::unique_ptr<Database> database = open_source(connection);
  uint64_t changed = 0;
  for (size_t i = 0; i < step.statements.size(); ++i) {
    with_context(fmt::format("statement {} of {}", i + 1, step.statements.size()), [&] {
      const StatementResult result = database->run(
          step.statements[i].render([&](auto value) { return database->text(value); }), Zone());
      while (result.rows && result.rows->next()) {
      }
      changed += result.changed;
    });
    ++done;
  }
  return changed;
}

/// Makes each accessor throw now what it would throw half way through the job.
void require_variables(const Project& project, const JobContents& contents) {
  for (const JobStep* step : contents.steps) project.connection(step->connection);
  Strings names = contents.transforms;
  for (size_t i = 0; i < names.size(); ++i) {
    const Transform& transform = project.transform(names[i]);
    if (transform.has_target()) target_of(project, transform);
    for (const QueriedVariable& each : transform.variables) project.connection(each.connection);
    for (const Source& source : transform.sources) {
      project.connection(source.connection);
      if (!source.transform.empty() && !has(names, source.transform))
        names.push_back(source.transform);
    }
  }
}

/// A change at the instant at which a version starts replaces that version. So a dimension that has
/// just been changed waits for the next second, be it in a later step or in the next run.
class LoadClock {
 public:
  Micros time_for(const Strings& tables) {
    if (std::ranges::any_of(tables, [&](const auto& each) { return changed_.contains(each); }))
      leave_second();
    if (const Micros time = floor_to(now(), kSecond); std::exchange(time_, time) != time)
      changed_.clear();
    return time_;
  }

  void changed(const std::string& table) { changed_.insert(table); }

  void leave_second() const {
    if (changed_.empty()) return;
    std::this_thread::sleep_for(
        std::chrono::microseconds(std::min(kSecond, time_ + kSecond - now())));
  }

 private:
  Micros time_ = 0;
  std::set<std::string> changed_;
};

class JobRun {
 public:
  JobRun(const Workspace& workspace, const RunOptions& options, bool keeps_time,
         const JobHost& host)
      : workspace_(workspace),
        project_(workspace.project),
        options_(options),
        keeps_time_(keeps_time),
        host_(host) {}

  Attempted run_outermost(const std::string& name) {
    Attempted result;
    result.attempt([&] { result = run(name); });
    if (!keeps_time_) clock_.leave_second();
    return result;
  }

 private:
  /// One run of one job.
  struct Frame {
    const JobDefinition& job;
    std::vector<size_t> runs;  ///< By step.
    std::optional<Verdict> aborted;
  };

  Attempted run(const std::string& name) {
    const JobDefinition& job = project_.job(name);
    Frame frame{job, std::vector<size_t>(job.steps.size()), {}};
    const Verdict verdict = follow(frame, 0, {});
    return verdict.succeeded() ? Attempted() : verdict.cause;
  }

  /// Does that step and then, depth first, each that it leads to.
  Verdict follow(Frame& frame, size_t index, const Verdict& before) {
    if (index == JobStep::kEnd) return before;
    const JobStep& step = frame.job.steps[index];
    if (++frame.runs[index] > kMostRepeats) {
      fail("{}: this step has run {} times, which is the limit", step.origin, kMostRepeats);
    }
    if (++steps_run_ > kMostStepsRun) {
      fail("{}: {} steps have run, which is the limit", step.origin, kMostStepsRun);
    }
    const Verdict own = perform(frame.job, step, before);
    if (step.kind == StepKind::Abort) frame.aborted = own;
    Verdict result = own;
    for (const size_t next : own.yes ? step.on_success : step.on_failure) {
      if (frame.aborted) break;
      const Verdict path = follow(frame, next, own);
      if (!step.all_decide) {
        result = path;
      } else if (next != JobStep::kEnd && path.is_error && !result.is_error) {
        result = path;
      }
    }
    return frame.aborted.value_or(result);
  }

  [[gnu::noinline]] Verdict perform(const JobDefinition& job, const JobStep& step,
                                    const Verdict& before) {
    StepReport report{
        .job = job.name, .step = step.name.empty() ? step.origin : step.name, .kind = step.kind};
    host_.starting(report);
    const Stopwatch stopwatch;
    if (step.kind == StepKind::Job) {
      // Outside attempt(): a limit ends all jobs, whatever their hops.
      static_cast<Attempted&>(report) = run(step.job);
    } else {
      report.attempt([&] { act(step, before, report); });
    }
    report.seconds = stopwatch.seconds();
    host_.finished(report);

    const std::string place = step.name.empty() ? step.origin : "step " + show_value(step.name);
    if (!report.error.empty()) {
      return {false, true, {fmt::format("{}: {}", place, report.error), report.bad_usage}};
    }
    if (step.kind == StepKind::Log) return {true, before.is_error, before.cause};
    if (step.kind == StepKind::Pass) return {before.yes, false, before.cause};
    return report.is_no ? Verdict{false, false, {place + ": the test is false"}} : Verdict();
  }

  void act(const JobStep& step, const Verdict& before, StepReport& report) {
    if (step.kind == StepKind::Transforms) load(step.transforms);
    if (step.kind == StepKind::Sql) {
      report.changed = host_.sql(step, [&](size_t& done) { return run_sql(project_, step, done); });
    }
    if (step.kind == StepKind::Test) report.is_no = !is_true(workspace_, step.statements.front());
    if (step.kind == StepKind::Pass) report.is_no = !before.yes;
    if (step.kind == StepKind::Log) log::info("{}", step.message);
    if (step.kind == StepKind::Abort)
      fail("aborted{}{}", step.message.empty() ? "" : ": ", step.message);
  }

  std::string dimension_of(const std::string& transform) const {
    const std::optional<Dimension>& dimension = project_.transform(transform).dimension;
    return dimension ? to_lower(dimension->table) : "";
  }

  void load(const Strings& names) {
    RunOptions options = options_;
    if (!keeps_time_) {
      options.time =
          clock_.time_for(spell_each(names, [&](const auto& name) { return dimension_of(name); }));
    }
    Workspace afresh = Workspace::beside(workspace_);
    Strings failed;
    bool bad_usage = false;
    host_.load(afresh, names, options, [&](const TransformReport& report) {
      bad_usage |= report.bad_usage;
      if (!report.error.empty()) return failed.push_back("'" + report.name + "'");
      const std::string table = dimension_of(report.name);
      const Counts& counts = report.counts;
      if (!table.empty() && counts.inserted + counts.versioned + counts.closed > 0)
        clock_.changed(table);
    });
    if (failed.empty()) return;
    throw Error(fmt::format("transform {} failed", join(failed)),
                bad_usage ? Error::Cause::Usage : Error::Cause::Failed);
  }

  const Workspace& workspace_;
  const Project& project_;
  const RunOptions& options_;
  bool keeps_time_;
  const JobHost& host_;
  LoadClock clock_;
  size_t steps_run_ = 0;
};

}  // namespace

Attempted run_job(const Workspace& workspace, const std::string& name, const RunOptions& options,
                  bool keeps_time, const JobHost& host) {
  require_variables(workspace.project, JobContents(workspace.project, name));
  return JobRun(workspace, options, keeps_time, host).run_outermost(name);
}

void check_job(const Workspace& workspace, const std::string& name) {
  for (const JobStep& step : workspace.project.job(name).steps) {
    with_context(step.origin, [&] {
      if (step.kind == StepKind::Test) is_true(workspace, step.statements.front());
      if (step.kind != StepKind::Sql) return;
      const Connection& connection = workspace.project.connection(step.connection);
      if (connection.scheme != "sqlite") open_source(connection)->version();
    });
  }
}

}  // namespace dimsmith
