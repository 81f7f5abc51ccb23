#include "connectors/clickhouse/switchover.h"

#include <thread>

#include "base/error.h"
#include "engine/sql.h"

namespace dimsmith::clickhouse {
namespace {

// A mark is a comment: the twin's own UUID, the owner's, one of these words, and the table's name.
// A copy of the comment in another table is no mark.
constexpr std::string_view kShare = "share";
constexpr std::string_view kWhole = "whole";
constexpr std::string_view kIsMarked = "startsWith(comment, toString(uuid))";
constexpr std::string_view kTables = "system.tables WHERE database = currentDatabase()";

std::string uuid_of(const ServerTable& table) {
  std::string uuid =
      table.rows(fmt::format("SELECT uuid FROM system.tables WHERE {}", table.is_named_by("name")))
          .at(0)
          .at(0)
          .value();
  if (uuid.find_first_not_of("0-") == std::string::npos) {
    fail("{}: table '{}' has no UUID, by which a commit is known; its database must be Atomic",
         table.client().label(), table.bare_name());
  }
  return uuid;
}

/// It changes no setting, so that a read-only user can ask.
std::vector<Successor> successors(const ServerTable& table, const std::string& prefix) {
  std::vector<Successor> found;
  for (Record& twin : table.client().records(
           fmt::format("SELECT name, comment FROM {} AND startsWith(name, '{}') AND {}", kTables,
                       prefix, kIsMarked))) {
    const Strings words = split(twin["comment"], ' ');
    if (words.size() < 4) continue;
    for (Record& owner : table.client().records(fmt::format(
             "SELECT name FROM {} AND toString(uuid) = {} AND NOT startsWith(name, '{}')", kTables,
             sql::text(words[1]), ServerTable::aside_prefix()))) {
      found.push_back({twin["name"], join({words.begin() + 3, words.end()}, " "), owner["name"],
                       words[2] == kShare});
    }
  }
  return found;
}

}  // namespace

std::vector<Successor> successors_beside(const ServerTable& table) {
  return successors(table, ServerTable::aside_prefix());
}

void Switchover::mark(const TableDraft& owner,
                      const std::vector<const TableDraft*>& companions) const {
  const std::string uuid = uuid_of(owner.now());
  for (const TableDraft* draft : companions) {
    const std::string mark =
        fmt::format("{} {} {} {}", uuid_of(draft->now()), uuid, draft->is_share() ? kShare : kWhole,
                    draft->table().bare_name());
    owner_.run(
        fmt::format("ALTER TABLE {} MODIFY COMMENT {}", draft->now().name(), sql::text(mark)));
  }
}

void Switchover::put_in_place(const TableDraft& draft) const {
  put_in_place(draft.now().bare_name(), draft.table().bare_name(), draft.is_share());
}

void Switchover::put_in_place(const std::string& twin, const std::string& table,
                              bool is_share) const {
  const std::string name = sql::name(table);
  const bool exists = trim(owner_.run("EXISTS TABLE " + name)) == "1";
  if (!is_share) {
    run_alone(owner_.swap_sql(twin, name, exists));
  } else if (exists) {
    run_alone(fmt::format("ALTER TABLE {} REPLACE PARTITION tuple({}) FROM {}", name,
                          sql::text(owner_.bare_name()), twin));
  }
}

void Switchover::settle(Whose whose) const {
  const std::string prefix = owner_.aside_prefix(whose == Whose::Own);
  Strings marked;
  Strings unmarked;
  for (const TextRow& row : owner_.rows(fmt::format(
           "SELECT name, {} FROM {} AND startsWith(name, '{}')", kIsMarked, kTables, prefix))) {
    (row.at(1) == "1" ? marked : unmarked).push_back(row.at(0).value());
  }
  // With the owner's twin goes any chance of a commit that has not happened.
  drop(unmarked);
  if (marked.empty()) return;
  if (whose == Whose::Anyones) {
    // An EXCHANGE that came late would swap back.
    for (std::string& twin : marked) {
      const std::string former = std::exchange(twin, owner_.new_aside_name());
      run_alone(fmt::format("RENAME TABLE IF EXISTS {} TO {}", former, twin));
    }
  }
  for (const Successor& each : successors(owner_, prefix)) {
    if (each.owner == owner_.bare_name()) put_in_place(each.twin, each.table, each.is_share);
  }
  drop(marked);
}

void Switchover::drop(const Strings& helpers) const {
  if (!helpers.empty()) run_alone("DROP TABLE IF EXISTS " + join(helpers));
}

void Switchover::run_alone(const std::string& sql) const {
  constexpr int kPatienceSeconds = 60;
  const Settings settings = {{"query_id", owner_.helper_name("switch", owner_.database())},
                             {"replace_running_query", "0"}};
  for (const Stopwatch waited;; std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
    try {
      owner_.run(sql, settings);
      return;
    } catch (const Error& error) {
      if (!is_already_running(error) || waited.seconds() > kPatienceSeconds) throw;
    }
  }
}

}  // namespace dimsmith::clickhouse
