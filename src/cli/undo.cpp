#include "cli/repairing.h"

namespace dimsmith::cli {
namespace {

Exit undo(Invocation& invocation) {
  return repair_and_publish(
      invocation, [&](Engine& engine, DimensionTable& table, const auto& last_moment) {
        return undo_last_load(engine, table, invocation.arguments.front(), last_moment);
      });
}

}  // namespace

extern const Command kUndo{
    .name = "undo",
    .arguments = "NAME",
    .summary = "takes back a dimension's last load, and publishes again",
    .fewest_arguments = 1,
    .most_arguments = 1,
    .run = undo,
};

}  // namespace dimsmith::cli
