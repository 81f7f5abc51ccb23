#include "connectors/clickhouse/clickhouse_target.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/log.h"
#include "connectors/clickhouse/filtered_rows.h"
#include "connectors/clickhouse/plain_columns.h"
#include "connectors/clickhouse/quick_scans.h"
#include "connectors/clickhouse/switchover.h"
#include "connectors/clickhouse/table_lock.h"
#include "data/function_stream.h"
#include "engine/sql.h"

namespace dimsmith {
namespace clickhouse {
namespace {

using Whose = Switchover::Whose;

constexpr int kOldestVersion = 25;

/// What a commit relies on, whatever the user's profile says, as far as the server has them.
Settings settings_for(const Connection& connection, const Profile& profile) {
  const Client client(connection);
  if (std::stoi(profile.version()) < kOldestVersion) {
    fail("{}: ClickHouse {} cannot hold a dimension, which takes version {} or later",
         client.label(), profile.version(), kOldestVersion);
  }
  const Settings wanted = {
      {"allow_replace_partition_from_empty_source", "1"},
      {"alter_sync", "2"},
      {"apply_deleted_mask", "1"},
      {"check_table_dependencies", "0"},
      {"data_type_default_nullable", "0"},
      {"empty_result_for_aggregation_by_empty_set", "0"},
      {"insert_null_as_default", "0"},
      {"lightweight_delete_mode", "alter_update"},
      {"lightweight_deletes_sync", "2"},
      {"max_partition_size_to_drop", "0"},
      {"max_query_size", "16777216"},
      {"max_table_size_to_drop", "0"},
      {"use_query_cache", "0"},
      {"use_query_condition_cache", "0"},
  };
  Settings settings = profile.for_whole_results();

  const Strings names = spell_each(wanted, [](const auto& each) { return sql::text(each.first); });
  for (const TextRow& row : sql::parse_tab_separated(client.run(
           fmt::format("SELECT name FROM system.settings WHERE name IN ({})", join(names)),
           settings))) {
    settings.insert(*wanted.find(row.at(0).value()));
  }
  settings.insert(kQuickScans.begin(), kQuickScans.end());
  return settings;
}

class ClickHouseTarget : public Target {
 public:
  explicit ClickHouseTarget(const Connection& connection)
      : database_(
            std::make_shared<ClickHouseDatabase>(connection, Settings{{"use_query_cache", "0"}})),
        connection_(connection),
        settings_(settings_for(connection, database_->profile())),
        owner_(connection, {}, settings_) {
    if (owner_.database_engine() == "Atomic") return;
    fail(
        "{}: database '{}' has the engine {}, and a dimension needs Atomic, where one server swaps "
        "tables in one step",
        owner_.client().label(), owner_.database(), owner_.database_engine());
  }

  StoredColumns columns_for(const Schema& columns) const override {
    StoredColumns stored;
    for (const auto& [name, type] : columns) {
      Type plain = type.plain();
      plain.low_cardinality = type.low_cardinality && plain.kind == Kind::String;
      stored.push_back(as_plain(column_for({name, plain})));
    }
    return stored;
  }

  std::string canonical_name(const std::string& table) override { return table; }

  bool lock(const std::string& table, int seconds) override {
    lock_.reset();
    owner_ = ServerTable(connection_, {.name = table}, settings_);
    TableLock& lock = lock_.emplace(owner_.client(), table);
    if (!lock.take(seconds)) {
      if (seconds > 0) log::warn("another run holds table '{}'; {}", table, lock.remedy());
      lock_.reset();
      return false;
    }
    settle(Whose::Anyones);
    return true;
  }

  std::optional<StoredColumns> describe(const std::string& name) override {
    seen_.erase(name);
    std::optional<StoredColumns> columns = locate({name}).table.columns();
    if (columns) std::ranges::transform(*columns, columns->begin(), as_plain);
    return columns;
  }

  RowStreamPtr read(const TableName& table, const Schema& columns, const Filter& filter) override {
    return with_rows_of(table, [&](const FilteredRows& place, bool may_go) -> RowStreamPtr {
      RowStreamPtr rows = place.read(columns, filter);
      if (!may_go) return rows;
      // A query that has begun keeps its tables.
      std::optional<Batch> first = rows->next();
      return std::make_unique<FunctionStream>(
          columns, [first, rest = std::shared_ptr(std::move(rows))]() mutable {
            return first ? std::exchange(first, {}) : rest->next();
          });
    });
  }

  Checksum checksum(const TableName& table, const Schema& columns, const Filter& filter) override {
    return locate(table).checksum(columns, filter);
  }

  Strings ddl(const std::string& table, const Evolution& evolution) override {
    if (evolution.empty()) return {};
    if (evolution.creation == Evolution::Creation::None)
      return alterations(seen(table), sql::name(table), as_declared(evolution));
    return {creation_of({table}, evolution)};
  }

  void commit(const ChangeSet& changes, const std::function<ChangeSet()>& seal) override {
    if (!lock_) lock_table(*this, changes.at(0).table.name, Access::Write);
    if (!is_settled_) settle(Whose::Anyones);
    try {
      for (const TableChange& change : changes) draft(change);
      for (const TableChange& change : seal()) draft(change);
      switch_over();
    } catch (const std::exception&) {
      tidy_up();
      throw;
    }
    tidy_up();
  }

 private:
  ServerTable look_at(const std::string& name) const {
    ServerTable table = owner_.beside({.name = name});
    table.look();
    if (!table.columns()) return table;
    if (table.engine() != "MergeTree") {
      fail(
          "{}: '{}' is a {} table, and a dimension must be a plain MergeTree, which keeps every "
          "row as it is and can be swapped on one server",
          owner_.client().label(), name, table.engine());
    }
    if (lock_ && !table.takes_parts()) {
      fail(
          "{}: a materialized view reads table '{}', and would miss the rows of a load, which "
          "swaps the table; use a plain or a refreshable view",
          owner_.client().label(), name);
    }
    return table;
  }

  const ServerTable& seen(const std::string& name) {
    const auto found = seen_.find(name);
    return found != seen_.end() ? found->second : seen_.emplace(name, look_at(name)).first->second;
  }

  std::string full_name(const std::string& table) const {
    return sql::name(owner_.database()) + "." + sql::name(table);
  }

  /// Where a table's rows are: in its draft, or in what a commit has yet to put in its place.
  FilteredRows locate(const TableName& table) {
    if (const auto draft = drafts_.find(table.name); draft != drafts_.end()) {
      return {database_, draft->second.now(), full_name(draft->second.now().bare_name())};
    }
    std::string from = full_name(table.name);
    for (const Successor& each :
         is_settled_ ? std::vector<Successor>() : successors_beside(owner_)) {
      if (each.table != table.name) continue;
      if (!each.is_share) return {database_, look_at(each.twin), full_name(each.twin)};
      if (table.owner_column.empty()) continue;
      from =
          fmt::format("(SELECT * FROM {} WHERE {} != {} UNION ALL SELECT * FROM {})", from,
                      sql::name(table.owner_column), sql::text(each.owner), full_name(each.twin));
    }
    return {database_, seen(table.name), from};
  }

  /// A running load may drop a successor between its being found and its being read.
  RowStreamPtr with_rows_of(
      const TableName& table,
      const std::function<RowStreamPtr(const FilteredRows&, bool may_go)>& read) {
    constexpr int kAttempts = 4;
    for (int attempt = 1;; ++attempt) {
      const FilteredRows place = locate(table);
      const bool may_go = !is_settled_ && place.from != full_name(table.name);
      try {
        return read(place, may_go);
      } catch (const Error&) {
        if (!may_go || attempt == kAttempts) throw;
      }
    }
  }

  std::string creation_of(const TableName& table, const Evolution& evolution) const {
    const bool may_exist = evolution.creation == Evolution::Creation::IfMissing;
    return to_be_made(owner_, table, evolution)
        .ddl((may_exist ? "IF NOT EXISTS " : "") + sql::name(table.name), as_declared(evolution));
  }

  void draft(TableChange change) {
    if (change.evolution.empty() && change.deletes.empty() && change.updates.empty() &&
        change.inserts.empty())
      return;
    const std::string& name = change.table.name;
    const bool is_shared = !change.table.owner_column.empty();
    if (is_shared && !change.evolution.empty())
      owner_.run(creation_of(change.table, std::exchange(change.evolution, {})));
    draft_of(name, is_shared).apply(change);
  }

  TableDraft& draft_of(const std::string& name, bool is_shared) {
    if (!drafts_.contains(name)) {
      drafts_.try_emplace(name, look_at(name),
                          is_shared ? std::optional(owner_.bare_name()) : std::nullopt);
    }
    return drafts_.at(name);
  }

  void switch_over() {
    std::vector<const TableDraft*> companions;
    const TableDraft* deciding = nullptr;
    for (const auto& [name, draft] : drafts_) {
      if (!draft.is_aside()) continue;
      if (name == owner_.bare_name()) {
        deciding = &draft;
      } else {
        companions.push_back(&draft);
      }
    }
    if (deciding == nullptr && companions.empty()) return;
    const Switchover switchover(owner_);
    if (deciding == nullptr && companions.size() == 1 && companions[0]->is_share()) {
      deciding = companions[0];
    } else {
      TableDraft& owner = draft_of(owner_.bare_name(), false);
      owner.set_aside();
      switchover.mark(owner, companions);
      deciding = &owner;
    }
    deciding->require_undisturbed();
    // Whoever takes the lock after this drops the twin first.
    if (!lock_->is_held()) {
      fail(
          "{}: the lock on table '{}' was lost, so the load was given up; a proxy's timeout or a "
          "KILL QUERY ends it",
          owner_.client().label(), owner_.bare_name());
    }
    switchover.put_in_place(*deciding);
  }

  void settle(Whose whose) {
    is_settled_ = false;
    drafts_.clear();
    seen_.clear();
    Switchover(owner_).settle(whose);
    is_settled_ = true;
  }

  void tidy_up() {
    try {
      settle(Whose::Own);
    } catch (const Error& error) {
      log::debug("the next load will clear away the tables {}*: {}", owner_.aside_prefix(true),
                 error.what());
    }
  }

  std::shared_ptr<const ClickHouseDatabase> database_;
  Connection connection_;
  Settings settings_;
  ServerTable owner_;  ///< The locked table, whose helpers all others' are.
  std::optional<TableLock> lock_;
  bool is_settled_ = false;  ///< Whether it has the lock, and no commit is left to finish.
  std::map<std::string, ServerTable> seen_;
  std::map<std::string, TableDraft> drafts_;
};

}  // namespace
}  // namespace clickhouse

std::unique_ptr<Target> open_clickhouse_target(const Connection& connection, Access /*access*/) {
  return std::make_unique<clickhouse::ClickHouseTarget>(connection);
}

}  // namespace dimsmith
