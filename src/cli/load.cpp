#include "cli/running.h"

namespace dimsmith::cli {
namespace {

Exit load(Invocation& invocation) {
  return load_and_publish(invocation, {.transforms = Selection::of(invocation).transforms});
}

}  // namespace

extern const Command kLoad{
    .name = "load",
    .arguments = "[NAME...]",
    .summary = "brings the dimension tables up to date",
    .most_arguments = Command::kMany,
    .options = {kAtOption, kJobsOption, kMemoryLimitOption, kFullOption, kAllowDeletesOption},
    .run = load,
};

}  // namespace dimsmith::cli
