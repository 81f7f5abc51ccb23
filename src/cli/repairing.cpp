#include "cli/repairing.h"

#include "base/error.h"
#include "base/interrupt.h"
#include "cli/progress.h"
#include "cli/running.h"
#include "pipeline/claims.h"

namespace dimsmith::cli {

const Transform& named_dimension(Invocation& invocation) {
  const Transform& transform = invocation.project().transform(invocation.arguments.front());
  if (!transform.dimension) fail_usage("transform '{}' has no <dimension>", transform.name);
  return transform;
}

Exit repair_and_publish(Invocation& invocation, const RepairStep& step) {
  const Transform& transform = named_dimension(invocation);
  const Strings dictionaries = dictionaries_showing(invocation.project(), transform.name);
  Workspace& workspace = invocation.workspace();
  Progress progress(invocation.json());
  progress.keep_journal(workspace.project);
  progress.expect({transform.name}, dictionaries);
  {
    TransformReport report{.name = transform.name};
    std::optional<Uninterrupted> committing;
    report.attempt([&] {
      const Dimension& dimension = *transform.dimension;
      DimensionTable table(dimension, workspace.project.connection(dimension.connection),
                           Access::Write);
      report.repair = step(*workspace.engine, table, [&] { committing.emplace(); });
    });
    progress.add(report);
  }
  // The user asked for exactly this loss of rows.
  publish_all(workspace, dictionaries, {.allow_deletes = true, .forget_earlier = true}, progress);
  return progress.finish();
}

}  // namespace dimsmith::cli
