#include "pipeline/drafter.h"

#include "base/error.h"
#include "connectors/http/client.h"
#include "snapshot/token.h"

namespace dimsmith {
namespace {

Strings key_of(const Dictionary& dictionary, const Output& output) {
  if (dictionary.key.empty()) return output.key;
  return spell_each(dictionary.key, [&](const std::string& name) {
    const Column* column = find_named(output.schema, name);
    if (column == nullptr) {
      fail_usage("{}: '{}' gives no column '{}'{}", dictionary.origin, dictionary.from, name,
                 did_you_mean(name, names_of(output.schema)));
    }
    return column->name;
  });
}

HttpSource source_of(const Serve& serve, const std::string& name) {
  return {.url = fmt::format("{}/dictionaries/{}", serve.url, http::escape(name)),
          .token = Token(serve.token, serve.data_dir).derive(name)};
}

}  // namespace

Drafter::Drafter(Workspace& workspace, const std::string& name, Manifest published)
    : dictionary_(workspace.project.dictionary(name)),
      published_(std::move(published)),
      source_(source_of(workspace.project.serve(), name)),
      output_(
          read_output(workspace, workspace.project.transform(dictionary_.from), Versions::Open)),
      rows_{output_.select, output_.schema, key_of(dictionary_, output_)} {
  if (rows_.key != output_.key) require_unique_keys(*workspace.engine, rows_);
  profile_ = profile_rows(*workspace.engine, rows_);
  if (const Edition* current = published_.find()) {
    had_complex_key_ = Definition::from_json(current->definition).layout.has_complex_key();
  }
}

Draft Drafter::for_anyone(const std::optional<LiveDictionary>& live) const {
  return draft({},
               {.complex_key = had_complex_key_ || !live ? had_complex_key_ : live->complex_key});
}

Draft Drafter::for_server(const std::string& server, const Deployment& deployment) const {
  Precedent precedent{.complex_key = had_complex_key_};
  if (const std::optional<LiveDictionary>& live = deployment.live()) {
    if (live->complex_key) precedent.complex_key = live->complex_key;
    precedent.columns = live->attributes;
  }
  // The server does not show all of it: not the key's types, and nothing after a failed start.
  for (const auto& [id, edition] : published_.editions) {
    if (!edition.used_by.contains(server)) continue;
    const Schema& columns = edition.snapshot.schema;
    precedent.columns.insert(precedent.columns.end(), columns.begin(), columns.end());
  }
  return draft(deployment.capabilities(), precedent);
}

Draft Drafter::draft(const Capabilities& server, const Precedent& precedent) const {
  Draft drafted = draft_dictionary(dictionary_, rows_, profile_, server, precedent);
  drafted.definition.source = source_;
  drafted.definition.source.token_in_url = !server.credentials;
  return drafted;
}

DeploymentPtr open_deployment(const Project& project, const Publish& publish,
                              const std::string& dictionary) {
  DictionaryServer server(project.connection(publish.to));
  if (publish.config_dir.empty()) return deploy_as_ddl(std::move(server), dictionary);
  return deploy_as_xml(std::move(server), dictionary, publish.config_dir);
}

}  // namespace dimsmith
