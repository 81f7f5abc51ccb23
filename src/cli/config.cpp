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
  const Drafter drafter(invocation.workspace(), name,
                        SnapshotStore(project.serve().data_dir).manifest(name));
  const Publish* publish = first_publish(project, ddl);
  const Definition definition =
      (publish != nullptr
           ? drafter.for_server(publish->to, *open_deployment(project, *publish, name))
           : drafter.for_anyone())
          .definition;
  const std::string text = ddl ? render_ddl(definition, name) + ";\n" : render_xml(definition);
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
