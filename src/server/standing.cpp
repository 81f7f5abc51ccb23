#include "server/standing.h"

#include <algorithm>

#include "base/secrets.h"
#include "server/html.h"
#include "server/published.h"

namespace dimsmith {
namespace {

Standing standing_of(TrackRecord record, const StaleFrom& stale_from) {
  Standing standing{.health = Health::Stale};
  if (record.is_failing()) {
    standing = {Health::Failed, redact(record.error)};
  } else if (record.last_success == 0) {
    standing = {stale_from ? Health::Stale : Health::Unknown, "No run is on record."};
  } else if (stale_from && now() > stale_from(record.last_success)) {
    standing.reason = fmt::format("It should have succeeded again by {}.",
                                  readable_minute(stale_from(record.last_success)));
  } else {
    standing.health = Health::Fresh;
  }
  standing.record = std::move(record);
  return standing;
}

void make_stale(Standing& standing, std::string reason) {
  if (standing.health != Health::Fresh) return;
  standing.health = Health::Stale;
  standing.reason = std::move(reason);
}

ServerState state_after_publish(const std::string& server, const Manifest& manifest,
                                const TrackRecord& record) {
  const auto error = record.servers.find(server);
  if (error != record.servers.end() && !error->second.empty())
    return {server, Health::Failed, "failed", redact(error->second)};
  const std::string id = manifest.id_used_by(server);
  if (id.empty() || manifest.find() == nullptr) return {server, Health::Stale, "not published"};
  const Edition& edition = manifest.editions.at(id);
  if (edition.confirmed_by.contains(server) && edition.rows_digest == manifest.find()->rows_digest)
    return {server, Health::Fresh, "current"};
  return {server, Health::Stale, "stale"};
}

void read_published(const SnapshotStore& store, const std::string& name, const Strings& servers,
                    DictionaryStanding& standing) {
  const Manifest manifest = store.manifest(name);
  for (const std::string& server : servers)
    standing.servers.push_back(state_after_publish(server, manifest, standing.record));
  const std::optional<OpenSnapshot> open = open_published(store, name, "");
  if (!open) return make_stale(standing, "It is not published.");
  standing.snapshot = open->snapshot;
  standing.definition = Definition::from_json(open->definition);
  for (const std::string& server : servers) {
    const Edition* edition = manifest.find(manifest.id_used_by(server));
    if (edition == nullptr) continue;
    const std::string layout = Definition::from_json(edition->definition).layout.name;
    if (!has(standing.layouts, layout)) standing.layouts.push_back(layout);
  }
  if (standing.layouts.empty()) standing.layouts = {standing.definition->layout.name};
}

void judge_by_servers(DictionaryStanding& standing) {
  for (const ServerState& each : standing.servers) {
    if (each.health == Health::Stale || each.health == Health::Failed)
      make_stale(standing, fmt::format("Its state on '{}' is: {}.", each.server, each.state));
  }
}

void judge_by_transform(const std::string& name, const Standing& transform, Standing& standing) {
  if (transform.health == Health::Failed && standing.health != Health::Failed) {
    standing.health = Health::Stale;
    standing.reason = fmt::format("It waits for the transform '{}', which failed.", name);
  }
  if (std::ranges::any_of(transform.record.recent, [&](const JournalEntry& load) {
        return !load.failed && load.changed() > 0 && load.time > standing.record.last_success;
      })) {
    make_stale(standing, fmt::format("'{}' has newer rows, which are not published yet.", name));
  }
}

}  // namespace

const char* health_word(Health health) {
  switch (health) {
    case Health::Fresh: return "fresh";
    case Health::Stale: return "stale";
    case Health::Failed: return "failed";
    default: return "unknown";
  }
}

Standings::Standings(const Outline& outline, const fs::path& data_dir) {
  const Journal journal(data_dir);
  TrackRecords records = journal.read();
  std::map<std::string, ScheduleState> states = journal.schedules();
  for (const std::string& name : outline.schedules) schedules[name] = states[name];
  for (const auto& [name, stale_from] : outline.jobs)
    jobs[name] = standing_of(records.jobs[name], stale_from);
  Strings followed;  // A quiet topic gives no loads.
  for (const TransformOutline& each : outline.transforms) {
    const TrackRecord& record = records.transforms[each.name];
    if (each.reads_topic && record.is_running) followed.push_back(each.name);
    transforms[each.name] =
        standing_of(record, has(followed, each.name) ? StaleFrom() : each.stale_from);
  }
  const SnapshotStore store(data_dir);
  for (const DictionaryOutline& each : outline.dictionaries) {
    const std::string from = each.source && each.source->is_transform ? each.source->name : "";
    DictionaryStanding& standing = dictionaries[each.name] = {standing_of(
        records.dictionaries[each.name], has(followed, from) ? StaleFrom() : each.stale_from)};
    try {
      read_published(store, each.name, outline.servers, standing);
    } catch (const std::exception& failure) {
      standing.health = Health::Failed;
      standing.reason = redact(failure.what());
    }
    if (transforms.contains(from)) judge_by_transform(from, transforms.at(from), standing);
    judge_by_servers(standing);
  }
}

void Standings::update(const std::string& dictionary, std::vector<ServerState> servers) {
  DictionaryStanding& standing = dictionaries.at(dictionary);
  standing.servers = std::move(servers);
  standing.servers_were_asked = true;
  judge_by_servers(standing);
}

}  // namespace dimsmith
