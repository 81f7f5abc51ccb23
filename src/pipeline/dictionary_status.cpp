#include "pipeline/dictionary_status.h"

#include <algorithm>

#include "engine/sql.h"
#include "pipeline/drafter.h"
#include "pipeline/table_status.h"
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
  const std::optional<DirectSource> direct = Definition::from_json(edition.definition).direct;
  const bool reads_table = direct && !direct->is_pushed;
  if (holding.error.empty() && edition.confirmed_by.contains(holding.server) &&
      edition.rows_digest == manifest.find()->rows_digest &&
      (all_rows || live.is_lazy || reads_table)) {
    holding.state = State::Current;
  }
}

ServerHolding ask(const Project& project, const Publish& publish, const std::string& name,
                  const Manifest& manifest) {
  ServerHolding holding{.server = publish.to, .state = State::Missing};
  Attempted asking;
  asking.attempt([&] {
    const DeploymentPtr deployment = open_deployment(project, publish, name);
    if (deployment->live()) judge(holding, *deployment->live(), manifest);
  });
  return asking.error.empty() ? holding
                              : ServerHolding{.server = publish.to, .error = asking.error};
}

}  // namespace

std::string_view name_of(ServerHolding::State state) {
  switch (state) {
    case State::Current: return "current";
    case State::Stale: return "stale";
    case State::NotLoaded: return "not loaded";
    case State::Missing: return "missing";
    default: return "unreachable";
  }
}

bool DictionaryStatus::is_stale() const {
  return is_behind || std::ranges::any_of(servers, [&](const ServerHolding& holding) {
           return published && holding.state != State::Current && holding.state != State::NotLoaded;
         });
}

DictionaryStatus dictionary_status(const Project& project, const std::string& name) {
  DictionaryStatus status{.name = name};
  status.attempt([&] {
    const Manifest manifest = SnapshotStore(project.serve().data_dir).manifest(name);
    if (const Edition* current = manifest.find()) {
      status.published = true;
      status.rows = current->snapshot.rows;
      status.time = current->snapshot.time;
    }
    for (const Publish& publish : project.publishes()) {
      status.servers.push_back(ask(project, publish, name, manifest));
    }
    const Transform& from = project.transform(project.dictionary(name).from);
    status.is_behind = from.dimension && changed_after(project, from, manifest.load);
  });
  return status;
}

}  // namespace dimsmith
