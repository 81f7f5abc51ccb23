#include "pipeline/dictionary_plan.h"

#include "base/error.h"
#include "dictionary/compare.h"
#include "dictionary/render.h"
#include "pipeline/drafter.h"
#include "pipeline/refusals.h"
#include "snapshot/store.h"

namespace dimsmith {
namespace {

std::optional<Definition> published_as(const Manifest& manifest, const std::string& id) {
  if (!manifest.editions.contains(id)) return std::nullopt;
  return Definition::from_json(manifest.editions.at(id).definition).masked(id);
}

void describe(ConfigPlan& plan, const Definition& definition, const Publish& publish) {
  plan.layout = definition.layout.name;
  plan.layout_reason = definition.layout.reason;
  plan.planned = render_config(definition.masked(definition.id()), publish);
}

ConfigPlan plan_generated(const Drafter& drafter, const Manifest& manifest,
                          const PublishOptions& options) {
  const Publish as_xml{.config_dir = "generated"};
  ConfigPlan plan;
  const std::optional<Definition> before = published_as(manifest, manifest.current);
  if (before) plan.published = render_config(*before, as_xml);
  Attempted drafting;
  drafting.attempt([&] {
    const Draft draft = drafter.for_anyone();
    describe(plan, draft.definition, as_xml);
    refuse_losses(manifest, draft, options);
  });
  plan.refusal = drafting.error;
  return plan;
}

ConfigPlan plan_server(Workspace& workspace, const std::string& name, const Publish& publish,
                       const Drafter& drafter, const Manifest& manifest,
                       const PublishOptions& options) {
  const Project& project = workspace.project;
  ConfigPlan plan{.server = publish.to};
  const std::optional<Definition> before = published_as(manifest, manifest.id_used_by(publish.to));
  if (before) plan.published = render_config(*before, publish);

  DeploymentPtr deployment;
  Attempted asking;
  asking.attempt([&] { deployment = open_deployment(project, publish, name); });
  plan.unreachable = asking.error;

  Attempted drafting;
  drafting.attempt([&] {
    const Capabilities server = deployment ? deployment->capabilities()
                                : before   ? Capabilities::of_version(before->server_version)
                                           : Capabilities();
    const Draft draft =
        drafter.for_server(publish, server, deployment ? deployment->live() : std::nullopt);
    describe(plan, draft.definition, publish);
    if (options.compare) {
      if (!deployment) fail("{}", plan.unreachable);
      plan.comparison = compare_with_live(*workspace.engine, project.connection(publish.to), draft);
    }
    refuse_losses(manifest, draft, options);
    if (deployment) refuse_harm(*deployment, publish.to, draft, options);
  });
  plan.refusal = drafting.error;
  return plan;
}

}  // namespace

DictionaryReport plan_dictionary(Workspace& workspace, const std::string& name,
                                 const PublishOptions& options) {
  const Project& project = workspace.project;
  DictionaryReport report{.name = name};
  report.attempt([&] {
    if (options.compare && project.publishes().empty())
      fail_usage("--compare needs a <publish>, whose server has the live dictionary");
    const Manifest manifest = SnapshotStore(project.serve().data_dir).manifest(name);
    const Drafter drafter(workspace, name, manifest, existing_token(project, name));
    report.rows = drafter.rows();
    for (const Publish& publish : project.publishes()) {
      report.configs.push_back(plan_server(workspace, name, publish, drafter, manifest, options));
    }
    if (report.configs.empty())
      report.configs.push_back(plan_generated(drafter, manifest, options));
    for (const ConfigPlan& config : report.configs) {
      if (!config.refusal.empty()) fail("{}", config.refusal);
    }
    report.status = PublishStatus::Planned;
  });
  return report;
}

}  // namespace dimsmith
