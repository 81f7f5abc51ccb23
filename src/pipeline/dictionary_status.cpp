#include "pipeline/dictionary_status.h"

#include "engine/sql.h"
#include "pipeline/drafter.h"
#include "pipeline/report.h"
#include "snapshot/store.h"

namespace dimsmith {
namespace {

using State = ServerHolding::State;

void judge(ServerHolding& holding, const LiveDictionary& live, const Manifest& manifest) {
  holding.error = sql::error_reason(live.last_exception);
  if (live.source.empty()) {
    holding.state = holding.error.empty() ? State::NotLoaded : State::Stale;
    return;
  }
  holding.state = State::Stale;
  if (!live.is_lazy) holding.rows = live.elements;
  const std::string id = manifest.id_used_by(holding.server);
  if (id.empty() || !live.has(id)) return;
  const Edition& edition = manifest.editions.at(id);
  const bool all_rows = live.has_rows(edition.snapshot.rows);
  if (all_rows && !live.is_lazy) holding.rows = edition.snapshot.rows;
  const bool reads_table = Definition::from_json(edition.definition).direct.has_value();
  if (holding.error.empty() && edition.confirmed_by.contains(holding.server) &&
      edition.rows_digest == manifest.find()->rows_digest &&
      (all_rows || live.is_lazy || reads_table)) {
    holding.state = State::Current;
  }
}

}  // namespace

DictionaryStatus dictionary_status(const Project& project, const std::string& name) {
  const Manifest manifest = SnapshotStore(project.serve().data_dir).manifest(name);
  DictionaryStatus status;
  if (const Edition* current = manifest.find()) {
    status = {.published = true, .rows = current->snapshot.rows, .time = current->snapshot.time};
  }
  for (const Publish& publish : project.publishes()) {
    ServerHolding& holding = status.servers.emplace_back(ServerHolding{.server = publish.to});
    Attempted asking;
    asking.attempt([&] {
      const DeploymentPtr deployment = open_deployment(project, publish, name);
      holding.state = State::Missing;
      if (deployment->live()) judge(holding, *deployment->live(), manifest);
    });
    if (!asking.error.empty()) holding = {.server = publish.to, .error = asking.error};
  }
  return status;
}

}  // namespace dimsmith
