#include "server/timetable.h"

#include <algorithm>

namespace dimsmith {
namespace {

constexpr const char* kRetryAt = "retry_at";
constexpr const char* kSuspended = "suspended";

}  // namespace

bool Timetable::plan(Micros time) {
  const auto next = [&](Micros after) { return schedule_.cron.next(after, schedule_.zone); };
  if (state_.next_firing != 0 && state_.next_firing <= next(time + 2 * kDay)) return false;
  state_.next_firing = next(time);
  return true;
}

bool Timetable::is_due(Micros time) const {
  if (!is_retrying()) return !is_running() && time >= state_.next_firing;
  const auto note = state_.notes.find(kRetryAt);
  if (note == state_.notes.end()) return true;
  const Micros wait = parse_number<Micros>(note->second).value_or(0) - time;
  // A clock that was set back must not lengthen the pause.
  return wait <= 0 || wait > schedule_.retry_pause_seconds * kSecond;
}

void Timetable::begin(Micros time) {
  if (!is_retrying()) {
    state_.last_firing = state_.next_firing;
    state_.next_firing = schedule_.cron.next(time, schedule_.zone);
    state_.attempt = 0;
  }
  if (state_.notes.erase(kSuspended) == 0) ++state_.attempt;
  state_.notes.erase(kRetryAt);
  state_.outcome = "running";
}

void Timetable::end(Micros time, const std::string& error, bool may_repeat) {
  state_.error = error;
  if (error.empty()) {
    state_.outcome = "ok";
    state_.last_success = time;
    return;
  }
  ++state_.failures;
  state_.outcome = may_repeat && state_.attempt <= schedule_.retries ? "retrying" : "failed";
  if (is_retrying())
    state_.notes[kRetryAt] = std::to_string(time + schedule_.retry_pause_seconds * kSecond);
}

void Timetable::suspend() {
  state_.outcome = "retrying";
  state_.notes[kSuspended] = "";
}

Micros stale_from(const ScheduledRun& schedule, Micros last_success) {
  const Micros each = Micros{schedule.timeout_seconds} + schedule.retry_pause_seconds;
  return schedule.cron.next(last_success, schedule.zone) +
         (schedule.timeout_seconds + schedule.retries * each) * kSecond;
}

std::optional<Micros> catch_up_time(const TrackRecord& dictionary, Micros first_pause) {
  constexpr Micros kLongest = 3600 * kSecond;
  const auto lacks_it = [](const auto& server) { return !server.second.empty(); };
  if (!dictionary.is_failing() || std::ranges::none_of(dictionary.servers, lacks_it))
    return std::nullopt;
  Micros pause = first_pause;
  for (auto entry = dictionary.recent.rbegin() + 1;
       entry != dictionary.recent.rend() && entry->failed && pause < kLongest; ++entry) {
    pause *= 2;
  }
  return dictionary.last_failure + std::min(pause, kLongest);
}

}  // namespace dimsmith
