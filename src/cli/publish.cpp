#include "cli/running.h"

namespace dimsmith::cli {
namespace {

Exit publish(Invocation& invocation) {
  return load_and_publish(invocation, {.dictionaries = Selection::of(invocation).dictionaries});
}

}  // namespace

extern const Command kPublish{
    .name = "publish",
    .arguments = "[NAME...]",
    .summary = "brings the dictionaries up to date with their tables",
    .most_arguments = Command::kMany,
    .options = {kAllowDeletesOption, kAllowDropOption, kAdoptOption},
    .run = publish,
};

}  // namespace dimsmith::cli
