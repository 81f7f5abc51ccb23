#include "cli/job_running.h"

#include "base/error.h"
#include "cli/unwatched.h"
#include "pipeline/job_contents.h"
#include "pipeline/job_run.h"

namespace dimsmith::cli {
namespace {

std::string only_job(const Project& project) {
  const Strings jobs = outermost_jobs(project);
  if (jobs.size() > 1) fail_usage("the project has several jobs; name one of {}", join(jobs));
  const Strings inside = JobContents(project, jobs.front()).transforms;
  Strings outside = project.transform_names();
  std::erase_if(outside, [&](const std::string& name) {
    return has(inside, name) || !project.transform(name).has_target();
  });
  if (!outside.empty()) {
    fail_usage("job '{}' does not run {}; name the job or the transforms to run", jobs.front(),
               join(outside));
  }
  return jobs.front();
}

/// The one that is named, or with no name the one that runs all else.
std::optional<std::string> chosen_job(Invocation& invocation) {
  const Strings jobs = invocation.project().job_names();
  if (!jobs.empty() && invocation.arguments.empty()) return only_job(invocation.project());
  for (const std::string& name : invocation.arguments) {
    if (!has(jobs, name)) continue;
    if (invocation.arguments.size() > 1) fail_usage("job '{}' must be the only name", name);
    return name;
  }
  return std::nullopt;
}

}  // namespace

Exit run_job(Invocation& invocation, const std::string& job, bool publishes) {
  const PublishOptions publish = publish_options(invocation);
  const RunOptions options = run_options(invocation, RunOptions::Depth::Load);
  const Project& project = invocation.project();
  Workspace& outer = invocation.workspace();
  Progress progress(invocation.json());
  progress.keep_journal(project);
  const auto load = [&](Workspace& workspace, const Strings& names, const RunOptions& its_options,
                        const JobHost::Finished& finished) {
    const Strings dictionaries = publishes ? Selection::of(project, names).dictionaries : Strings();
    const Strings due = transforms_still_due(project, names);
    progress.expect(due, dictionaries);
    run_transforms(workspace, due, its_options, [&](const auto& report) {
      note_for_retry(project, report);
      progress.add(report);
      finished(report);
    });
    publish_all(workspace, dictionaries, publish, progress);
  };
  progress.expect_job(job);
  const Attempted result =
      dimsmith::run_job(outer, job, options, invocation.has("at"),
                        {.starting = [&](const StepReport& step) { progress.start(step); },
                         .finished =
                             [&](const StepReport& step) {
                               note_for_retry(step);
                               progress.add(step);
                             },
                         .load = load,
                         .sql = run_sql_once});
  progress.end_job(result);
  if (publishes && invocation.arguments.empty() && result.error.empty()) {
    const Strings done = Selection::of(project, {job}).dictionaries;
    Strings rest = project.dictionary_names();
    std::erase_if(rest, [&](const std::string& name) { return has(done, name); });
    progress.expect({}, rest);
    publish_all(outer, rest, publish, progress);
  }
  const bool prune = invocation.has("prune");
  if (publishes && (invocation.arguments.empty() || prune))
    tend_leftovers(project, prune, progress);
  return progress.finish();
}

Exit run_named(Invocation& invocation, bool publishes) {
  if (const auto job = chosen_job(invocation)) return run_job(invocation, *job, publishes);
  const Selection selection = Selection::of(invocation);
  return load_and_publish(invocation,
                          publishes ? selection : Selection{.transforms = selection.transforms});
}

}  // namespace dimsmith::cli
