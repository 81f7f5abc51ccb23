#include "pipeline/check.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/secrets.h"
#include "cli/console.h"
#include "cli/running.h"

namespace dimsmith::cli {
namespace {

Exit check(Invocation& invocation) {
  const Selection selection = Selection::of(invocation);
  Exit code = Exit::Done;
  Json results = Json::array();
  check_project(
      invocation.workspace(), selection.transforms, selection.dictionaries, selection.jobs,
      [&](const Finding& finding) {
        Json& result =
            results.emplace_back(Json{{"kind", finding.kind},
                                      {"name", finding.name},
                                      {"status", finding.error.empty() ? "ok" : "failed"}});
        if (finding.error.empty()) {
          if (!invocation.json()) print(fmt::format("{} {}: ok\n", finding.kind, finding.name));
          return;
        }
        result["error"] = redact(finding.error);
        print_error(fmt::format("{} '{}': {}", finding.kind, finding.name, finding.error), false);
        code = std::max(code, finding.bad_usage ? Exit::Usage : Exit::Failed);
      });
  if (invocation.json()) print_json({{"checks", results}});
  return code;
}

}  // namespace

extern const Command kCheck{
    .name = "check",
    .arguments = "[NAME...]",
    .summary = "validates files, connections and SQL, and changes nothing",
    .most_arguments = Command::kMany,
    .run = check,
};

}  // namespace dimsmith::cli
