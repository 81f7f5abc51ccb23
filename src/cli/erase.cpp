#include "transform/erase.h"

#include "cli/repairing.h"

namespace dimsmith::cli {
namespace {

Exit erase(Invocation& invocation) {
  const Strings key(invocation.arguments.begin() + 1, invocation.arguments.end());
  Strings columns;
  // A second --columns must add to the first: nobody would notice a column that was left in.
  for (const std::string& list : invocation.options["columns"]) {
    for (const std::string& name : split(list, ',')) columns.emplace_back(trim(name));
  }
  return repair_and_publish(
      invocation, [&](Engine& engine, DimensionTable& table, const auto& last_moment) {
        return erase_key(engine, table, invocation.arguments.front(),
                         invocation.project().state_folder(), key, columns, last_moment);
      });
}

}  // namespace

extern const Command kErase{
    .name = "erase",
    .arguments = "NAME KEY...",
    .summary = "removes a key's versions for good, and publishes again",
    .fewest_arguments = 2,
    .most_arguments = Command::kMany,
    .options = {{"columns", "A,B", "blanks these columns and keeps the versions"}},
    .run = erase,
};

}  // namespace dimsmith::cli
