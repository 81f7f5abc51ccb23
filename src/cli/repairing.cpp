#include "cli/repairing.h"

#include <algorithm>

#include "base/error.h"
#include "base/interrupt.h"
#include "cli/progress.h"
#include "cli/running.h"

namespace dimsmith::cli {

namespace {

/// Whether `transform` is that dimension, or is worked out from it each time.
bool shows_rows_of(const Project& project, const std::string& transform,
                   const std::string& dimension) {
  if (transform == dimension) return true;
  const Transform& reader = project.transform(transform);
  return !reader.has_target() && std::ranges::any_of(reader.sources, [&](const Source& source) {
    return !source.transform.empty() && shows_rows_of(project, source.transform, dimension);
  });
}

}  // namespace

const Transform& named_dimension(Invocation& invocation) {
  const Transform& transform = invocation.project().transform(invocation.arguments.front());
  if (!transform.dimension) fail_usage("transform '{}' has no <dimension>", transform.name);
  return transform;
}

Exit repair_and_publish(Invocation& invocation, const RepairStep& step) {
  const Transform& transform = named_dimension(invocation);
  const Project& project = invocation.project();
  Strings dictionaries = project.dictionary_names();
  std::erase_if(dictionaries, [&](const std::string& name) {
    return !shows_rows_of(project, project.dictionary(name).from, transform.name);
  });
  Workspace& workspace = invocation.workspace();
  Progress progress(invocation.json());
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
