#include "connectors/clickhouse/staging_area.h"

#include "base/error.h"
#include "base/log.h"
#include "engine/sql.h"

namespace dimsmith::clickhouse {
namespace {

using std::chrono::milliseconds;

constexpr std::string_view kTablePrefix = "dimsmith_stage_";
constexpr size_t kRunDigits = 16;

std::string sleeper_id(const std::string& run) { return "dimsmith-run-" + run; }
std::string statement_prefix(const std::string& run) { return "dimsmith-" + run + "-"; }

}  // namespace

StagingArea::StagingArea(const Connection& connection, std::string run)
    : run_(std::move(run)), client_(connection, statement_prefix(run_)) {
  // No table may be made before it runs. Asking may take its id for a moment, and so refuse it.
  const auto is_running = [&] { return client_.is_running(sleeper_id(run_)); };
  while (!start_sleeper().wait_for_start(is_running)) {
  }
  keeper_ = std::jthread([this](const std::stop_token& stop) { keep_sleeping(stop); });
  cleaner_ = std::jthread([this](const std::stop_token& stop) { drop_released(stop); });
}

Sleeper& StagingArea::start_sleeper() { return sleeper_.emplace(client_, sleeper_id(run_)); }

/// A proxy or an operator may end the query at any time.
void StagingArea::keep_sleeping(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    try {
      if (sleeper_ && !sleeper_->wait_for_end(50)) continue;
      std::this_thread::sleep_for(milliseconds(20));
      start_sleeper();
    } catch (const Error& error) {
      log::debug("{}: {}", client_.label(), error.what());
    }
  }
  sleeper_.reset();
}

std::string StagingArea::bare_name(uint64_t number) const {
  return fmt::format("{}{}_{}", kTablePrefix, run_, number);
}

std::string StagingArea::name(uint64_t number) const {
  return sql::name(client_.connection().database) + "." + bare_name(number);
}

std::shared_ptr<void> StagingArea::create(uint64_t number, const std::string& structure,
                                          Settings settings) {
  const std::shared_lock creating(creating_);
  if (closed_) fail("the run is ending");
  {
    const std::lock_guard lock(mutex_);
    tables_.insert(bare_name(number));
  }
  std::shared_ptr<void> handle(nullptr, [area = shared_from_this(), number](void*) {
    const std::lock_guard lock(area->mutex_);
    area->released_.push_back(area->bare_name(number));
    area->changed_.notify_all();
  });
  settings["fsync_metadata"] = "0";
  client_.run(fmt::format("CREATE TABLE {} ({}) ENGINE = Log", name(number), structure), settings);
  return handle;
}

void StagingArea::drop_released(const std::stop_token& stop) {
  try {
    remove_dead_runs();
  } catch (const Error& error) {
    log::warn("the staging tables of earlier runs may be left: {}", error.what());
  }
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return !released_.empty(); }) && !stop.stop_requested()) {
    Strings tables = std::exchange(released_, {});
    lock.unlock();
    try {
      drop(tables);
    } catch (const Error&) {
      tables.clear();  // close() tries again.
    }
    lock.lock();
    for (const std::string& table : tables) tables_.erase(table);
  }
}

void StagingArea::remove_dead_runs() const {
  std::map<std::string, Strings> runs;
  for (Record& table : client_.records(
           fmt::format("SELECT name FROM system.tables WHERE database = currentDatabase() AND "
                       "match(name, '^{}[0-9a-f]{{{}}}_[0-9]+$')",
                       kTablePrefix, kRunDigits))) {
    runs[table["name"].substr(kTablePrefix.size(), kRunDigits)].push_back(table["name"]);
  }
  runs.erase(run_);
  // A live run whose query was ended starts it again long before the last look.
  constexpr int kLooks = 5;
  for (int look = 0; look < kLooks && !runs.empty(); ++look) {
    if (look > 0) std::this_thread::sleep_for(milliseconds(250));
    std::erase_if(runs, [&](const auto& run) { return client_.is_running(sleeper_id(run.first)); });
  }
  for (const auto& [run, tables] : runs) {
    log::info("{}: dropping {} of a run that was cut off", client_.label(),
              count_of(tables.size(), "staging table"));
    kill_statements(run);
    drop(tables);
  }
}

/// A server goes on with an INSERT whose client has gone, and a DROP would wait for it.
void StagingArea::kill_statements(const std::string& run) const {
  try {
    Client(client_.connection())
        .run(fmt::format("KILL QUERY WHERE startsWith(query_id, '{}') ASYNC",
                         statement_prefix(run)));
  } catch (const Error& error) {
    log::debug("statements may still be running: {}", error.what());
  }
}

/// Without SYNC the rows would stay on the server's disk for minutes.
void StagingArea::drop(const Strings& tables) const {
  if (tables.empty()) return;
  Client(client_.connection())
      .run(fmt::format("DROP TABLE IF EXISTS {} SYNC", join(tables)),
           {{"max_table_size_to_drop", "0"}, {"max_query_size", "100000000"}});
}

void StagingArea::close() noexcept {
  const std::lock_guard creating(creating_);
  if (std::exchange(closed_, true)) return;
  try {
    kill_statements(run_);
    cleaner_ = {};
    drop({tables_.begin(), tables_.end()});
  } catch (const std::exception& error) {
    log::warn("the next run will drop the tables {}{}_*: {}", kTablePrefix, run_, error.what());
  }
  keeper_.request_stop();
}

}  // namespace dimsmith::clickhouse
