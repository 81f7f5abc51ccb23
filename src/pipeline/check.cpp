#include "pipeline/check.h"

#include "base/error.h"
#include "connectors/clickhouse/client.h"
#include "pipeline/job_run.h"

namespace dimsmith {

void check_project(Workspace& workspace, const Strings& transforms, const Strings& dictionaries,
                   const Strings& jobs, const std::function<void(const Finding&)>& found) {
  const Project& project = workspace.project;
  const auto check = [&](const char* kind, const std::string& name,
                         const std::function<void()>& step) {
    Finding finding{.kind = kind, .name = name};
    finding.attempt(step);
    found(finding);
  };
  std::map<std::string, Schema> columns;
  run_transforms(workspace, transforms, {.depth = RunOptions::Depth::Check},
                 [&](const TransformReport& report) {
                   if (report.error.empty()) columns[report.name] = report.columns;
                   found({report, "transform", report.name});
                 });
  for (const std::string& name : dictionaries) {
    check("dictionary", name, [&] {
      const Dictionary& dictionary = project.dictionary(name);
      project.serve();
      if (!columns.contains(dictionary.from)) return;
      const Schema& schema = columns[dictionary.from];
      for (const std::string& key : dictionary.key) {
        if (find_named(schema, key) != nullptr) continue;
        fail_usage("{}: the key '{}' is not in the SELECT{}", dictionary.origin, key,
                   did_you_mean(key, names_of(schema)));
      }
    });
  }
  for (const std::string& name : jobs) check("job", name, [&] { check_job(workspace, name); });
  Finding unattended{.kind = "file", .name = "dimsmith.xml"};
  unattended.attempt([&] {
    project.schedules();
    project.alerts();
  });
  if (!unattended.error.empty()) found(unattended);
  if (dictionaries.empty()) return;
  for (const Publish& publish : project.publishes()) {
    check("connection", publish.to,
          [&] { clickhouse::Client(project.connection(publish.to)).run("SELECT 1"); });
  }
}

}  // namespace dimsmith
