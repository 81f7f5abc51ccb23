#include "pipeline/drafter.h"

#include "base/error.h"
#include "connectors/http/client.h"
#include "connectors/table_ways.h"
#include "pipeline/push.h"
#include "snapshot/token.h"
#include "transform/dimension_table.h"

namespace dimsmith {
namespace {

DirectTable direct_table(const Project& project, const Dictionary& dictionary) {
  const Transform& transform = project.transform(dictionary.from);
  if (!transform.dimension) {
    const Source& source = transform.sources.front();
    const Connection& connection = project.connection(source.connection);
    return {dictionary, connection, source.table, source.where, connection.zone, {}};
  }
  const Dimension& rules = *transform.dimension;
  const Connection& connection = project.connection(rules.connection);
  const DimensionTable table(rules, connection, Access::Read);
  const auto stored = [&](const std::string& name) { return table.column(name)->name; };
  return {
      dictionary,
      without_padding(connection),
      table.name().name,
      dictionary.where,
      table.name().zone,
      {{stored(rules.technical_key), stored(rules.start), stored(rules.end), table.open_from()}}};
}

}  // namespace

Drafter::Drafter(Workspace& workspace, const std::string& name, Manifest published,
                 std::string token)
    : engine_(*workspace.engine),
      project_(workspace.project),
      dictionary_(workspace.project.dictionary(name)),
      published_(std::move(published)),
      source_{fmt::format("{}/dictionaries/{}", workspace.project.serve().url, http::escape(name)),
              std::move(token)},
      output_(read_output(
          workspace, workspace.project.transform(dictionary_.from),
          dictionary_.rows == Dictionary::Versions::Current ? Versions::Open : Versions::All)),
      rows_(shape_rows(engine_, dictionary_, output_.select, output_.schema, output_.key)),
      profile_(profile_rows(engine_, rows_)) {
  if (const Edition* current = published_.find()) {
    had_complex_key_ = Definition::from_json(current->definition).layout.complex_key;
  }
  if (dictionary_.feed == Dictionary::Feed::Push && project_.publishes().empty()) {
    fail_usage(R"({}: source="push" needs a <publish>, whose server gets the rows)",
               dictionary_.origin);
  }
  if (dictionary_.feed == Dictionary::Feed::Direct) {
    direct_.emplace(direct_table(workspace.project, dictionary_));
  }
}

Draft Drafter::for_anyone(const std::optional<LiveDictionary>& live) const {
  return draft({},
               {.complex_key = had_complex_key_ || !live ? had_complex_key_ : live->complex_key});
}

Draft Drafter::for_server(const Publish& publish, const Capabilities& server,
                          const std::optional<LiveDictionary>& live) const {
  Precedent precedent{.complex_key = had_complex_key_};
  if (live) {
    if (live->complex_key) precedent.complex_key = live->complex_key;
    precedent.columns = live->attributes;
  }
  // The server does not show all of it: not the key's types, and nothing after a failed start.
  for (const auto& [id, edition] : published_.editions) {
    if (!edition.used_by.contains(publish.to)) continue;
    const Schema& columns = edition.snapshot.schema;
    precedent.columns.insert(precedent.columns.end(), columns.begin(), columns.end());
  }
  Draft drafted = draft(server, precedent);
  // Servers that read one folder can only have one config.
  drafted.definition.audience =
      publish.config_dir.empty() ? publish.to : publish.config_dir.string();
  if (dictionary_.feed == Dictionary::Feed::Push)
    attach_pushed_table(drafted.definition, project_, publish, server);
  return drafted;
}

Draft Drafter::draft(const Capabilities& server, const Precedent& precedent) const {
  Draft drafted = draft_dictionary(engine_, dictionary_, rows_, profile_, server, precedent);
  drafted.definition.source = source_;
  drafted.definition.source.token_in_url = !server.credentials;
  if (direct_) {
    direct_->attach(drafted.definition, server);
    // Others write to a source, and of a history it skips the versions without a whole second.
    drafted.count_is_exact = !dictionary_.has_own_source && !rows_.range;
  }
  return drafted;
}

std::string dictionary_token(const Project& project, const std::string& dictionary) {
  return Token(project.serve().token, project.serve().data_dir).derive(dictionary);
}

std::string existing_token(const Project& project, const std::string& dictionary) {
  const Serve& serve = project.serve();
  return Token::exists(serve.token, serve.data_dir) ? dictionary_token(project, dictionary) : "";
}

DeploymentPtr open_deployment(const Project& project, const Publish& publish,
                              const std::string& dictionary) {
  // An old server's errors show the token in a URL, and a token is redacted once it is derived.
  existing_token(project, dictionary);
  DictionaryServer server(project.connection(publish.to));
  if (publish.config_dir.empty()) {
    return deploy_as_ddl(std::move(server), dictionary, publish.cluster);
  }
  return deploy_as_xml(std::move(server), dictionary, publish.config_dir);
}

}  // namespace dimsmith
