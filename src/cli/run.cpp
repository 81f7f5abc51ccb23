#include "cli/job_running.h"

namespace dimsmith::cli {

extern const Command kRun{
    .name = "run",
    .arguments = "[NAME...]",
    .summary = "loads, then publishes: the nightly command",
    .most_arguments = Command::kMany,
    .options = {kAtOption, kJobsOption, kMemoryLimitOption, kFullOption, kAllowDeletesOption,
                kAllowDropOption, kAdoptOption, kPruneOption},
    .run = [](Invocation& invocation) { return run_named(invocation, true); },
};

}  // namespace dimsmith::cli
