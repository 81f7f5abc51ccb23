#include "cli/running.h"

namespace dimsmith::cli {
namespace {

Exit publish(Invocation& invocation) {
  Selection selection = Selection::of(invocation);
  selection.transforms.clear();
  return load_and_publish(invocation, selection);
}

}  // namespace

extern const Command kPublish{
    .name = "publish",
    .arguments = "[NAME...]",
    .summary = "brings the dictionaries up to date with their tables",
    .most_arguments = Command::kMany,
    .options = {kMemoryLimitOption, kAllowDeletesOption, kAllowDropOption, kAdoptOption,
                kPruneOption},
    .run = publish,
};

}  // namespace dimsmith::cli
