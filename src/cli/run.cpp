#include "cli/following.h"
#include "cli/job_running.h"

namespace dimsmith::cli {

extern const Command kRun{
    .name = "run",
    .arguments = "[NAME...]",
    .summary = "loads, then publishes: the nightly command",
    .most_arguments = Command::kMany,
    .options = {kAtOption,
                kJobsOption,
                kMemoryLimitOption,
                kFullOption,
                kAllowGapsOption,
                kAllowDeletesOption,
                kAllowDropOption,
                kAdoptOption,
                kPruneOption,
                {"follow", "", "keeps reading topics, until a signal comes"}},
    .run =
        [](Invocation& invocation) {
          return invocation.has("follow") ? follow(invocation, Selection::of(invocation))
                                          : run_named(invocation, true);
        },
};

}  // namespace dimsmith::cli
