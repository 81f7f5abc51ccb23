#include "base/log.h"
#include "cli/progress.h"
#include "cli/running.h"
#include "pipeline/dictionary_plan.h"
#include "pipeline/load.h"

namespace dimsmith::cli {
namespace {

Exit plan(Invocation& invocation) {
  const Selection selection = Selection::of(invocation);
  const RunOptions options = run_options(invocation, RunOptions::Depth::Plan);
  Workspace& workspace = invocation.workspace();
  for (const std::string& job : selection.jobs) {
    log::warn(
        "job '{}' is not followed: its transforms are planned on the tables as they are now, "
        "without its SQL, tests and order",
        job);
  }
  Progress progress(invocation.json());
  run_transforms(workspace, selection.transforms, options,
                 [&](const TransformReport& report) { progress.add(report); });
  publish_all(workspace, selection.dictionaries, publish_options(invocation), progress,
              plan_dictionary);
  return progress.finish();
}

}  // namespace

extern const Command kPlan{
    .name = "plan",
    .arguments = "[NAME...]",
    .summary = "shows what run would do, and changes nothing",
    .most_arguments = Command::kMany,
    .options = {kAtOption,
                kJobsOption,
                kMemoryLimitOption,
                kFullOption,
                kAllowGapsOption,
                kAllowDeletesOption,
                kAllowDropOption,
                kAdoptOption,
                {"compare", "",
                 "shows where a dictionary would answer differently from the live one"}},
    .run = plan,
};

}  // namespace dimsmith::cli
