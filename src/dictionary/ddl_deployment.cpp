#include "base/error.h"
#include "base/log.h"
#include "dictionary/config_file.h"
#include "dictionary/deployment.h"
#include "dictionary/render.h"
#include "engine/sql.h"

namespace dimsmith {
namespace {

bool is_ours(const LiveDictionary& live) { return live.comment == kGeneratedMark; }

/// CREATE OR REPLACE would put a dictionary that cannot load in front of queries, so a new
/// definition is loaded under a spare name and then exchanged.
class DdlDeployment : public Deployment {
 public:
  DdlDeployment(DictionaryServer server, const std::string& name)
      : server_(std::move(server)),
        name_(name),
        spare_(name + "_dimsmith_spare"),
        found_(server_.look_up(name)) {}

  const Capabilities& capabilities() const override { return server_.capabilities(); }
  const std::optional<LiveDictionary>& live() const override { return found_.ddl; }

  std::string foreign_config() const override {
    if (found_.xml) {
      fail(
          "connection '{}': {} defines '{}', and would hide a DDL dictionary; remove it there, or "
          "give <publish> a config-dir",
          server_.name(), found_.xml->origin, name_);
    }
    return live() && !is_ours(*live()) ? "a CREATE DICTIONARY" : "";
  }

  bool holds(const Definition& definition, uint64_t rows) const override {
    return live() && is_ours(*live()) && live()->shortfall(definition, rows).empty();
  }

  void apply(const Definition& definition, uint64_t rows) override {
    retire_spare();
    reloaded_in_place_ = live() && is_ours(*live()) && live()->has(definition);
    if (reloaded_in_place_) return load(name_, definition, rows);

    server_.execute(render_ddl(definition, spare_));
    load(spare_, definition, rows);
    server_.execute(fmt::format(
        fmt::runtime(live() ? "EXCHANGE DICTIONARIES {} AND {}" : "RENAME DICTIONARY {} TO {}"),
        sql::name(spare_), sql::name(name_)));
    try {
      if (live()) retire_spare();
    } catch (const Error& error) {
      log::warn("'{}' is published, but '{}' is left over: {}", name_, spare_, error.what());
    }
  }

  void roll_back() override { reloaded_in_place_ ? server_.try_to_reload(name_) : retire_spare(); }

 private:
  void load(const std::string& name, const Definition& definition, uint64_t rows) const {
    server_.reload(name);
    server_.verify(server_.look_up(name).ddl, definition, rows);
  }

  /// After an exchange, the spare may be a dictionary that we adopted.
  void retire_spare() const {
    const std::optional<LiveDictionary> spare = server_.look_up(spare_).ddl;
    if (!spare) return;
    if (is_ours(*spare)) return server_.execute("DROP DICTIONARY " + sql::name(spare_));
    const std::string backup = name_ + "_" + backup_suffix();
    server_.execute(
        fmt::format("RENAME DICTIONARY {} TO {}", sql::name(spare_), sql::name(backup)));
    log::info("kept the previous '{}' on '{}' as '{}'", name_, server_.name(), backup);
  }

  DictionaryServer server_;
  std::string name_;
  std::string spare_;
  LiveDictionaries found_;
  bool reloaded_in_place_ = false;
};

}  // namespace

DeploymentPtr deploy_as_ddl(DictionaryServer server, const std::string& dictionary) {
  if (!server.capabilities().ddl) {
    fail(
        "connection '{}': ClickHouse {} takes dictionaries only as XML; give <publish> a "
        "config-dir",
        server.name(), server.capabilities().version);
  }
  return std::make_unique<DdlDeployment>(std::move(server), dictionary);
}

}  // namespace dimsmith
