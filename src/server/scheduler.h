#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include "project/project.h"
#include "server/child_run.h"
#include "server/run_ledger.h"
#include "server/timetable.h"

namespace dimsmith {

/// Starts a project's scheduled runs, catches servers up, and sends alerts, on threads of its own.
/// All that it knows is in the data folder, so another `serve` can share the work or take it over.
class Scheduler {
 public:
  /// Throws if a <schedule> or an <alert> lacks a variable.
  Scheduler(const Project& project, Launch launch);

  void start();
  /// Asks a running child to stop, and waits a few seconds for it. The next `serve` goes on with
  /// it.
  void stop();

 private:
  /// Calls `step` until stop(), with a pause of a second or less. It logs a failure once.
  void repeat(const std::function<void()>& step) const;
  void run_what_is_due();
  /// These three need the lock.
  void attempt(const ScheduledRun& schedule, const File& lock);
  void settle(const ScheduledRun& schedule, const std::string& cause, bool was_stopped);
  void catch_up(const File& lock);
  /// False if it outlasts a stop().
  bool await(ChildRun& child) const;
  void tend_alerts();
  fs::path ledger_of(const ScheduledRun& schedule) const;

  const Project& project_;
  const std::vector<ScheduledRun>& schedules_;
  Launch launch_;
  Journal journal_;
  fs::path folder_;
  std::optional<Stopwatch> since_catch_up_;
  std::optional<Stopwatch> since_stale_check_;
  std::optional<Stopwatch> since_failed_delivery_;
  std::atomic<bool> stopping_ = false;
  std::thread running_;
};

}  // namespace dimsmith
