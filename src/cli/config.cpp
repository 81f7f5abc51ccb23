#include <nlohmann/json.hpp>

#include "base/error.h"
#include "cli/console.h"
#include "dictionary/render.h"
#include "pipeline/drafter.h"
#include "snapshot/store.h"

namespace dimsmith::cli {
namespace {

/// The first <publish> that takes this form, or null.
const Publish* first_publish(const Project& project, bool ddl) {
  for (const Publish& publish : project.publishes()) {
    if (publish.config_dir.empty() == ddl) return &publish;
  }
  return nullptr;
}

Exit config(Invocation& invocation) {
  const Project& project = invocation.project();
  const std::string& name = invocation.arguments.front();
  const bool ddl = invocation.has("ddl");
  project.dictionary(name);  // An unknown name must not make a token.
  const Drafter drafter(invocation.workspace(), name,
                        SnapshotStore(project.serve().data_dir).manifest(name),
                        dictionary_token(project, name));
  std::string text;
  if (const Publish* publish = first_publish(project, ddl)) {
    const DeploymentPtr server = open_deployment(project, *publish, name);
    text = render_config(
        drafter.for_server(*publish, server->capabilities(), server->live()).definition, *publish);
  } else {
    text = render_config(drafter.for_anyone().definition, {.config_dir = ddl ? "" : "generated"});
  }
  invocation.json() ? print_json({{"name", name}, {ddl ? "ddl" : "xml", text}}) : print(text);
  return Exit::Done;
}

}  // namespace

extern const Command kConfig = {.name = "config",
                                .arguments = "NAME",
                                .summary = "prints a dictionary's XML or DDL",
                                .fewest_arguments = 1,
                                .most_arguments = 1,
                                .options = {{"ddl", "", "prints CREATE DICTIONARY instead of XML"}},
                                .run = config};

}  // namespace dimsmith::cli
