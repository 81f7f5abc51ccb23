#pragma once

#include <string>

#include "project/unattended.h"
#include "snapshot/journal.h"

namespace dimsmith {

/// When a schedule's runs and retries are due. It has no clock, and changes only `state`.
class Timetable {
 public:
  Timetable(const ScheduledRun& schedule, ScheduleState& state)
      : schedule_(schedule), state_(state) {}

  /// Sets the next firing if there is none, or if it came from a clock that was days ahead. Says
  /// whether it did.
  bool plan(Micros time);
  /// A firing waits for the retries of the one before.
  bool is_due(Micros time) const;
  bool is_running() const { return state_.outcome == "running"; }
  bool is_retrying() const { return state_.outcome == "retrying"; }
  bool has_failed() const { return state_.outcome == "failed"; }

  /// Starts what is due. One run stands for all firings up to `time`.
  void begin(Micros time);
  /// `error` is empty after a success.
  void end(Micros time, const std::string& error, bool may_repeat = true);
  /// The attempt was cut off through no fault of its own. It is due again, and has not counted.
  void suspend();

 private:
  const ScheduledRun& schedule_;
  ScheduleState& state_;
};

/// By when the first firing after `last_success` has had the time for all its attempts.
Micros stale_from(const ScheduledRun& schedule, Micros last_success);

/// When to publish a dictionary again that some server did not take; nothing if all did. The pause
/// doubles with each failure, up to an hour.
std::optional<Micros> catch_up_time(const TrackRecord& dictionary, Micros first_pause);

}  // namespace dimsmith
