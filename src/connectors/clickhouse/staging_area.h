#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <shared_mutex>
#include <string>
#include <thread>

#include "connectors/clickhouse/sleeper.h"

namespace dimsmith::clickhouse {

/// One run's tables on one server, named `dimsmith_stage_RUN_N`. Thread-safe.
///
/// While the run lives it keeps a query asleep there, under the id `dimsmith-run-RUN`, which the
/// server ends when its client is gone. So any run, on any host, can tell the tables of a dead run,
/// and each removes those.
class StagingArea : public std::enable_shared_from_this<StagingArea> {
 public:
  /// `run` is 16 hex digits. The connection must name its database.
  StagingArea(const Connection& connection, std::string run);
  StagingArea(const StagingArea&) = delete;
  StagingArea& operator=(const StagingArea&) = delete;
  ~StagingArea() { close(); }

  /// Its statements end with the run, and may take any time.
  const Client& client() const { return client_; }

  std::string bare_name(uint64_t number) const;
  /// With its database, and quoted.
  std::string name(uint64_t number) const;
  /// Makes that table, which is dropped soon after the last copy of the result goes.
  std::shared_ptr<void> create(uint64_t number, const std::string& structure, Settings settings);

  /// Stops the run's statements and drops its tables. A failure is only logged.
  void close() noexcept;

 private:
  Sleeper& start_sleeper();
  void keep_sleeping(const std::stop_token& stop);
  void drop_released(const std::stop_token& stop);
  void remove_dead_runs() const;
  void kill_statements(const std::string& run) const;
  void drop(const Strings& tables) const;

  std::string run_;
  Client client_;
  std::optional<Sleeper> sleeper_;

  std::shared_mutex creating_;
  bool closed_ = false;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::set<std::string> tables_;
  Strings released_;

  std::jthread keeper_;
  std::jthread cleaner_;
};

}  // namespace dimsmith::clickhouse
