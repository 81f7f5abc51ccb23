#include <algorithm>

#include "base/error.h"
#include "base/log.h"
#include "dictionary/config_file.h"
#include "dictionary/ddl_statements.h"
#include "dictionary/deployment.h"

namespace dimsmith {
namespace {

bool is_ours(const LiveDictionary& live) { return live.comment == kGeneratedMark; }

/// CREATE OR REPLACE would put a dictionary that cannot load in front of queries, so a new
/// definition is loaded under a spare name and then exchanged.
class DdlDeployment : public Deployment {
 public:
  DdlDeployment(DictionaryServer server, const std::string& name, const std::string& cluster)
      : server_(std::move(server)),
        statements_{server_.database(), cluster},
        name_(name),
        spare_(name + "_dimsmith_spare"),
        found_(server_.look_up(name)),
        nodes_(std::stoul(server_.execute(statements_.count_nodes()))),
        copies_(copies_of(name)) {}

  const Capabilities& capabilities() const override { return server_.capabilities(); }
  const std::optional<LiveDictionary>& live() const override { return found_.ddl; }

  std::string foreign_config() const override {
    if (found_.xml) {
      fail(
          "connection '{}': {} defines '{}', and would hide a DDL dictionary; remove it there, or "
          "give <publish> a config-dir",
          server_.name(), found_.xml->origin, name_);
    }
    return std::ranges::all_of(copies_, is_ours) ? "" : "a CREATE DICTIONARY";
  }

  bool holds(const Draft& draft) const override {
    return on_every_node([&](const LiveDictionary& copy) { return copy.shortfall(draft).empty(); });
  }

  void apply(const Draft& draft) override {
    retire_spare();
    const std::string id = draft.definition.id();
    // A lazy layout drops what it holds on a reload, even if its source is out of reach.
    reloaded_in_place_ = !draft.definition.layout.is_lazy() &&
                         on_every_node([&](const LiveDictionary& copy) { return copy.has(id); });
    if (reloaded_in_place_) return load(name_, draft);

    server_.execute(statements_.create(draft.definition, spare_));
    load(spare_, draft);
    if (copies_.empty()) {
      server_.execute(statements_.rename(spare_, name_));
      return;
    }
    // A node that has just joined needs something to exchange.
    if (copies_.size() < nodes_) server_.execute(statements_.create(draft.definition, name_));
    server_.execute(statements_.exchange(spare_, name_));
    try {
      retire_spare();
    } catch (const Error& error) {
      log::warn("'{}' is published, but '{}' is left over: {}", name_, spare_, error.what());
    }
  }

  void roll_back() override {
    if (!reloaded_in_place_) return retire_spare();
    try {
      server_.execute(statements_.reload(name_));
    } catch (const Error& error) {
      log::debug("{}", error.what());
    }
  }

  void remove(const Strings& ids) override {
    const auto is_one_of_them = [&](const LiveDictionary& copy) {
      return is_ours(copy) &&
             (copy.source.empty() ||
              std::ranges::any_of(ids, [&](const std::string& id) { return copy.has(id); }));
    };
    if (!std::ranges::all_of(copies_, is_one_of_them)) return;
    retire_spare();
    server_.execute(statements_.drop(name_));
  }

 private:
  std::vector<LiveDictionary> copies_of(const std::string& name) const {
    return server_.list(statements_.list(name));
  }

  template <typename Test>
  bool on_every_node(Test test) const {
    return copies_.size() == nodes_ && std::ranges::all_of(copies_, is_ours) &&
           std::ranges::all_of(copies_, test);
  }

  void load(const std::string& name, const Draft& draft) const {
    server_.execute(statements_.reload(name));
    server_.probe(name, draft);
    const std::vector<LiveDictionary> copies = copies_of(name);
    if (copies.size() < nodes_) server_.verify({}, draft);
    for (const LiveDictionary& copy : copies) server_.verify(copy, draft);
  }

  /// After an exchange, the spare may be a dictionary that we adopted.
  void retire_spare() const {
    const std::vector<LiveDictionary> spares = copies_of(spare_);
    if (spares.empty()) return;
    if (std::ranges::all_of(spares, is_ours)) {
      server_.execute(statements_.drop(spare_));
      return;
    }
    const std::string backup = name_ + "_" + backup_suffix();
    server_.execute(statements_.rename(spare_, backup));
    log::info("kept the previous '{}' on '{}' as '{}'", name_, server_.name(), backup);
  }

  DictionaryServer server_;
  DdlStatements statements_;
  std::string name_;
  std::string spare_;
  LiveDictionaries found_;
  size_t nodes_;
  std::vector<LiveDictionary> copies_;  ///< From each node that has the name.
  bool reloaded_in_place_ = false;
};

}  // namespace

DeploymentPtr deploy_as_ddl(DictionaryServer server, const std::string& dictionary,
                            const std::string& cluster) {
  if (!server.capabilities().ddl) {
    fail(
        "connection '{}': ClickHouse {} takes dictionaries only as XML; give <publish> a "
        "config-dir",
        server.name(), server.capabilities().version);
  }
  if (contains(dictionary, ".")) {
    fail(
        "connection '{}': with DDL a dictionary is in the connection's database, so its name takes "
        "no dot; name the database in the URL, or give <publish> a config-dir",
        server.name());
  }
  return std::make_unique<DdlDeployment>(std::move(server), dictionary, cluster);
}

}  // namespace dimsmith
