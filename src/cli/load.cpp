#include "cli/job_running.h"

namespace dimsmith::cli {

extern const Command kLoad{
    .name = "load",
    .arguments = "[NAME...]",
    .summary = "brings the dimension tables up to date",
    .most_arguments = Command::kMany,
    .options = {kAtOption, kJobsOption, kMemoryLimitOption, kFullOption, kAllowGapsOption,
                kAllowDeletesOption},
    .run = [](Invocation& invocation) { return run_named(invocation, false); },
};

}  // namespace dimsmith::cli
