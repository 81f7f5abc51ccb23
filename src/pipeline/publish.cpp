#include "pipeline/publish.h"

#include <algorithm>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/log.h"
#include "dictionary/config_file.h"
#include "dictionary/render.h"
#include "pipeline/drafter.h"
#include "pipeline/guesses.h"
#include "pipeline/push.h"
#include "pipeline/refusals.h"
#include "pipeline/serve_probe.h"
#include "snapshot/store.h"

namespace dimsmith {
namespace {

/// Configs in generated/ reach their servers by hand, so the one before stays in use too.
constexpr const char* kGenerated = "generated/";
constexpr const char* kGeneratedBefore = "generated/, before";

/// Records that `user` now has no definition but that one.
void move_user(Manifest& manifest, const std::string& user, const std::string& id) {
  for (auto& [other, edition] : manifest.editions) {
    edition.used_by.erase(user);
    if (other != id) edition.confirmed_by.erase(user);
  }
  manifest.editions.at(id).used_by.insert(user);
}

bool is_pushed(const Definition& definition) {
  return definition.direct && definition.direct->is_pushed;
}

/// One <publish>, on its way through the steps. A step that fails ends its way.
struct Server : Attempted {
  const Publish* publish = nullptr;
  DeploymentPtr deployment;
  Draft draft;
  std::string id;
  bool touched = false;

  bool ok() const { return error.empty(); }
  const std::string& name() const { return publish->to; }
  bool shares_config(const Server& other) const {
    return draft.definition.audience == other.draft.definition.audience;
  }
  PublishStatus status() const {
    if (!ok()) return PublishStatus::Failed;
    return touched ? PublishStatus::Reloaded : PublishStatus::Unchanged;
  }
};

class Publication {
 public:
  Publication(Workspace& workspace, const std::string& name, const PublishOptions& options)
      : workspace_(workspace),
        name_(name),
        options_(options),
        store_(SnapshotStore(workspace.project.serve().data_dir), name),
        before_(store_.active()),
        next_(before_),
        drafter_(workspace, name, before_, dictionary_token(workspace.project, name)) {}

  void run(DictionaryReport& report) {
    report.rows = drafter_.rows();
    next_.load = drafter_.load();
    if (workspace_.project.publishes().empty()) {
      report.status = write_generated();
      return;
    }
    prepare_servers();
    if (any_server(&Server::ok)) switch_servers();

    Strings errors;
    report.status = PublishStatus::Unchanged;
    for (const Server& server : servers_) {
      report.servers.push_back({server.name(), server.status(), server.error});
      report.status = std::max(report.status, server.status());
      report.bad_usage |= server.bad_usage;
      if (!server.ok() && !has(errors, server.error)) errors.push_back(server.error);
    }
    report.error = join(errors, "; ");
  }

 private:
  template <typename Predicate>
  bool any_server(Predicate predicate) const {
    return std::ranges::any_of(servers_, predicate);
  }

  Draft draft_current(const std::optional<LiveDictionary>& live) const {
    Draft draft = drafter_.for_anyone(live);
    refuse_losses(before_, draft, options_);
    return draft;
  }

  /// Puts the draft's rows into the store and its edition into the next manifest.
  std::string stage(const Draft& draft) {
    Snapshot snapshot = store_.put(draft.content, draft.columns, [&](const fs::path& file) {
      return workspace_.engine->write_file(draft.select, "Native", file);
    });
    snapshot.key_columns = draft.definition.key.size();
    snapshot.ranged = !draft.definition.range.empty();
    std::string id = draft.definition.id();
    Edition& edition = next_.editions[id];
    // From the switch on, a server's timer may fetch the new rows: what it holds is unknown.
    if (edition.snapshot.content != snapshot.content) edition.confirmed_by.clear();
    edition.definition = draft.definition.to_json();
    edition.snapshot = snapshot;
    edition.rows_digest = drafter_.rows_digest();
    return id;
  }

  bool is_in_project(const std::string& user) const {
    if (servers_.empty()) return user == kGenerated;
    return any_server([&](const Server& server) { return server.name() == user; });
  }

  void activate_without_unused() {
    if (options_.forget_earlier) {
      const auto has_left = [&](const std::string& user) { return !is_in_project(user); };
      for (auto& [id, edition] : next_.editions) {
        std::erase_if(edition.used_by, has_left);
        std::erase_if(edition.confirmed_by, has_left);
      }
    }
    std::erase_if(next_.editions, [&](const auto& entry) {
      return entry.first != next_.current && entry.second.used_by.empty();
    });
    store_.activate(next_);
  }

  PublishStatus write_generated() {
    const fs::path folder = workspace_.project.output_folder() / "generated";
    const ConfigFile file = ConfigFile::of(name_, folder);
    file.require_only(name_);
    refuse_takeover(file.is_foreign() ? file.path().string() : "", options_, "");
    const Draft draft = draft_current({});
    const std::string xml = render_xml(draft.definition);
    next_.current = stage(draft);
    move_user(next_, kGenerated, next_.current);
    if (before_.find() != nullptr && before_.current != next_.current) {
      move_user(next_, kGeneratedBefore, before_.current);
    }
    const bool unchanged = next_.editions == before_.editions && file.held(xml);

    make_folder(folder);
    const Uninterrupted switching;
    if (file.is_foreign()) file.back_up();
    activate_without_unused();
    if (!file.held(xml)) file.write(xml);
    return unchanged ? PublishStatus::Unchanged : PublishStatus::Written;
  }

  /// Does all that can be done before anything changes for a reader.
  void prepare_servers() {
    std::optional<LiveDictionary> any_live;
    for (const Publish& publish : workspace_.project.publishes()) {
      Server& server = servers_.emplace_back(Server{.publish = &publish});
      server.attempt([&] {
        server.deployment = open_deployment(workspace_.project, publish, name_);
        if (!any_live) any_live = server.deployment->live();
      });
    }
    const Draft current = draft_current(any_live);
    for (Server& server : servers_) server.attempt([&] { prepare(server); });
    if (any_server(&Server::ok)) next_.current = stage(current);
  }

  void prepare(Server& server) {
    const Deployment& deployment = *server.deployment;
    server.draft =
        drafter_.for_server(*server.publish, deployment.capabilities(), deployment.live());
    refuse_harm(deployment, server.name(), server.draft, options_);
    for (const Server& other : servers_) {
      if (other.id.empty() || !other.shares_config(server)) continue;
      if (other.id == server.draft.definition.id()) continue;
      fail("'{}' and '{}' need different configs, so each needs a config-dir of its own",
           other.name(), server.name());
    }
    server.id = stage(server.draft);
    next_.editions.at(server.id).used_by.insert(server.name());
  }

  /// The manifest names the old and the new definitions before any config changes, and a server is
  /// confirmed only after it was verified, so the publish after a killed one knows what to repair.
  void switch_servers() {
    const Uninterrupted switching;
    store_.activate(next_);
    for (Server& server : servers_) server.attempt([&] { update(server); });
    take_back_unwanted_rows();
    Attempted recording;
    recording.attempt([&] { activate_without_unused(); });
    for (Server& server : servers_) {
      const auto has_taken_config = [&](const Server& other) {
        return other.ok() && other.shares_config(server);
      };
      if (!server.touched || any_server(has_taken_config)) continue;
      Attempted undoing;
      undoing.attempt([&] { push_back_earlier_rows(server); });
      undoing.attempt([&] { server.deployment->roll_back(); });
      if (!undoing.error.empty()) log::warn("while rolling back '{}': {}", name_, undoing.error);
    }
    if (!recording.error.empty()) fail("{}", recording.error);
    for (const Server& server : servers_) drop_unused_tables(server);
  }

  /// The tables of the definitions that the server may have.
  static Strings pushed_tables(const Manifest& manifest, const Server& server) {
    Strings tables;
    for (const auto& [id, edition] : manifest.editions) {
      const Definition definition = Definition::from_json(edition.definition);
      if (edition.used_by.contains(server.name()) && is_pushed(definition))
        tables.push_back(definition.direct->table);
    }
    return tables;
  }

  void push_back_earlier_rows(const Server& server) const {
    const Definition& failed = server.draft.definition;
    if (!is_pushed(failed) || !has(pushed_tables(before_, server), failed.direct->table)) return;
    push_snapshot(workspace_, *server.publish, name_, before_.id_used_by(server.name()));
  }

  void drop_unused_tables(const Server& server) const {
    if (!server.ok() || !server.touched) return;
    const Strings kept = pushed_tables(next_, server);
    if (kept.empty() && pushed_tables(before_, server).empty()) return;
    Attempted dropping;
    dropping.attempt(
        [&] { drop_pushed_tables(workspace_.project.connection(server.name()), name_, kept); });
    if (!dropping.error.empty())
      log::warn("'{}' is published, but an earlier table of it is left: {}", name_, dropping.error);
  }

  void update(Server& server) {
    const Definition& definition = server.draft.definition;
    Edition& edition = next_.editions.at(server.id);
    if (!definition.direct) {
      require_served(workspace_.project.serve(), definition, edition.snapshot);
    }
    server.touched =
        edition.confirmed_by.erase(server.name()) == 0 || !server.deployment->holds(server.draft);
    if (server.touched && is_pushed(definition))
      push_snapshot(workspace_, *server.publish, name_, server.id);
    if (server.touched) server.deployment->apply(server.draft);
    edition.confirmed_by.insert(server.name());
    move_user(next_, server.name(), server.id);
  }

  /// A definition that only failed servers have gets its previous snapshot back, so that neither
  /// their timers nor a restart brings in rows that they did not take.
  void take_back_unwanted_rows() {
    const bool all_failed = !any_server(&Server::ok);
    if (all_failed && before_.find() != nullptr) {
      next_.current = before_.current;
      next_.load = before_.load;
    }
    for (const auto& entry : before_.editions) {
      const std::string& id = entry.first;
      const bool tried = any_server([&](const Server& server) { return server.id == id; });
      const bool taken =
          any_server([&](const Server& server) { return server.id == id && server.ok(); });
      if (!all_failed && (!tried || taken)) continue;
      next_.editions.at(id).snapshot = entry.second.snapshot;
      next_.editions.at(id).rows_digest = entry.second.rows_digest;
    }
  }

  Workspace& workspace_;
  std::string name_;
  PublishOptions options_;
  SnapshotWriter store_;
  const Manifest before_;
  Manifest next_;
  Drafter drafter_;
  std::vector<Server> servers_;
};

}  // namespace

DictionaryReport publish_dictionary(Workspace& workspace, const std::string& name,
                                    const PublishOptions& options) {
  // An unknown name must not get a folder in the store.
  const Dictionary& dictionary = workspace.project.dictionary(name);
  DictionaryReport report{.name = name};
  report.attempt([&] { Publication(workspace, name, options).run(report); });
  const auto result = workspace.results.find(dictionary.from);
  if (report.error.empty() && dictionary.has_own_source && result != workspace.results.end() &&
      result->second.rows > 0) {
    const Transform& transform = workspace.project.transform(dictionary.from);
    keep_guesses(workspace.project, transform, transform.sources.front(), result->second.schema);
  }
  return report;
}

}  // namespace dimsmith
