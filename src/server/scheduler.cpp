#include "server/scheduler.h"

#include <algorithm>

#include <fcntl.h>

#include "base/digest.h"
#include "base/error.h"
#include "base/log.h"
#include "server/alerts.h"
#include "server/stale_watch.h"

namespace dimsmith {
namespace {

constexpr double kSecondsBetweenLooks = 30;
constexpr auto kSchedulerNap = std::chrono::milliseconds(50);

bool has_passed(const std::optional<Stopwatch>& since, double seconds) {
  return !since || since->seconds() >= seconds;
}

std::optional<File> try_lock_in(const fs::path& folder, const char* name) {
  constexpr mode_t kMode = 0640;
  if (!fs::exists(folder)) make_folder(folder);
  File file(folder / name, O_RDONLY | O_CREAT, kMode);
  if (!file.lock(0)) return std::nullopt;
  return file;
}

}  // namespace

Scheduler::Scheduler(const Project& project, Launch launch)
    : project_(project),
      schedules_(project.schedules()),
      launch_(std::move(launch)),
      journal_(project.serve().data_dir),
      folder_(project.serve().data_dir / "schedule") {
  project.alerts();
}

void Scheduler::start() {
  if (!schedules_.empty()) running_ = std::thread([this] { repeat([&] { run_what_is_due(); }); });
  if (!project_.alerts().empty()) std::thread([this] { repeat([&] { tend_alerts(); }); }).detach();
}

void Scheduler::stop() {
  stopping_ = true;
  if (running_.joinable()) running_.join();
}

void Scheduler::repeat(const std::function<void()>& step) const {
  for (std::string last_problem; !stopping_;) {
    try {
      step();
      last_problem.clear();
    } catch (const std::exception& problem) {
      const std::string earlier = std::exchange(last_problem, problem.what());
      if (earlier != last_problem) log::warn("schedule: {}", last_problem);
      // Not through the outbox, whose disk may be the trouble.
      if (earlier.empty())
        post_failure(project_,
                     {"failure", "serve cannot keep its schedule or its watch", {}, last_problem});
    }
    const Micros second = floor_to(now(), kSecond);
    while (!stopping_ && floor_to(now(), kSecond) == second)
      std::this_thread::sleep_for(kSchedulerNap);
  }
}

fs::path Scheduler::ledger_of(const ScheduledRun& schedule) const {
  return folder_ / fmt::format("run.{}.json", sha256_hex(schedule.label()).substr(0, 16));
}

void Scheduler::run_what_is_due() {
  const std::optional<File> lock = try_lock_in(folder_, "run.lock");
  if (!lock) return;
  std::map<std::string, ScheduleState> states = journal_.schedules();
  const ScheduledRun* chosen = nullptr;
  Micros earliest = INT64_MAX;
  bool is_settled = true;
  for (const ScheduledRun& schedule : schedules_) {
    ScheduleState& state = states[schedule.label()];
    Timetable timetable(schedule, state);
    // We have the lock, so its process is gone, and the `serve` that started it too.
    if (timetable.is_running()) return settle(schedule, "", false);
    if (timetable.plan(now())) {
      journal_.update_schedule(schedule.label(), [&](ScheduleState& kept) { kept = state; });
      log::info("schedule {}: next at {} UTC", schedule.label(), format_time(state.next_firing));
    }
    is_settled = is_settled && !timetable.is_retrying();
    const Micros due = timetable.is_retrying() ? state.last_firing : state.next_firing;
    if (timetable.is_due(now()) && due < earliest)
      std::tie(chosen, earliest) = std::pair(&schedule, due);
  }
  if (chosen != nullptr) attempt(*chosen, *lock);
  if (is_settled && !stopping_) catch_up(*lock);
}

void Scheduler::attempt(const ScheduledRun& schedule, const File& lock) {
  const fs::path file = ledger_of(schedule);
  journal_.update_schedule(schedule.label(), [&](ScheduleState& state) {
    Timetable timetable(schedule, state);
    RunLedger ledger;
    if (timetable.is_retrying()) ledger.done = RunLedger::read(file).value_or(ledger).done;
    ledger.write(file);
    timetable.begin(now());
    log::info("schedule {}: starting attempt {} of {}", schedule.label(), state.attempt,
              schedule.retries + 1);
  });
  Strings command = {"run", "--"};
  command.insert(command.end(), schedule.names.begin(), schedule.names.end());
  std::optional<ChildRun> child;
  try {
    child.emplace(launch_, command, lock, file, schedule.timeout_seconds);
  } catch (const Error& error) {
    return settle(schedule, error.what(), false);
  }
  if (!await(*child)) return;
  std::string cause;
  if (child->signal() != 0) cause = fmt::format("the run was ended by signal {}", child->signal());
  if (child->timed_out())
    cause = fmt::format("the run took longer than its timeout of {} s", schedule.timeout_seconds);
  settle(schedule, cause, stopping_ && !child->timed_out());
}

bool Scheduler::await(ChildRun& child) const {
  constexpr double kGraceSeconds = 8;
  std::optional<Stopwatch> since_stop;
  while (!child.has_ended()) {
    if (stopping_ && !since_stop) {
      child.ask_to_stop();
      since_stop.emplace();
    }
    if (since_stop && since_stop->seconds() > kGraceSeconds) return false;
    std::this_thread::sleep_for(kSchedulerNap);
  }
  return true;
}

void Scheduler::settle(const ScheduledRun& schedule, const std::string& cause, bool was_stopped) {
  const RunLedger ledger = RunLedger::read(ledger_of(schedule))
                               .value_or(RunLedger{.doubts = {"what it has done is unknown"}});
  Strings reasons = {cause, ledger.error};
  std::erase(reasons, "");
  if (reasons.empty()) reasons = {"the run ended without reporting: it was killed, or it crashed"};
  journal_.update_schedule(schedule.label(), [&](ScheduleState& state) {
    Timetable timetable(schedule, state);
    const bool may_repeat = ledger.doubts.empty();
    if (ledger.exit_code != 0 && was_stopped && may_repeat) {
      log::info("schedule {}: the next serve goes on with this run", schedule.label());
      return timetable.suspend();
    }
    if (!may_repeat && (was_stopped || state.attempt <= schedule.retries))
      reasons.insert(reasons.begin(), "not retried, because " + ledger.doubts.front());
    timetable.end(now(), ledger.exit_code == 0 ? "" : join(reasons, "\n"), may_repeat);
    log::write(state.error.empty() ? log::Level::Info : log::Level::Warning,
               fmt::format("schedule {}: {}{}", schedule.label(), state.outcome,
                           state.error.empty() ? "" : ": " + split(state.error, '\n').front()));
    if (!timetable.has_failed()) return;
    const std::string headline =
        fmt::format("the run of {} failed after {}", schedule.label(),
                    count_of(static_cast<uint64_t>(state.attempt), "attempt"));
    for (const Alert& alert : project_.alerts()) {
      if (!alert.on_failure) continue;
      AlertOutbox(project_).add(alert, {"failure", headline, schedule.names, state.error,
                                        schedule.label(), state.attempt});
    }
  });
}

void Scheduler::catch_up(const File& lock) {
  const ScheduledRun& quickest =
      *std::ranges::min_element(schedules_, {}, &ScheduledRun::retry_pause_seconds);
  if (!has_passed(since_catch_up_,
                  std::min<double>(kSecondsBetweenLooks, quickest.retry_pause_seconds)))
    return;
  since_catch_up_.emplace();
  TrackRecords records = journal_.read();
  Strings names = project_.dictionary_names();
  std::erase_if(names, [&](const std::string& name) {
    const TrackRecord& record = records.dictionaries[name];
    const std::optional<Micros> due = catch_up_time(record, quickest.retry_pause_seconds * kSecond);
    return !due || *due > now() || record.is_running;
  });
  if (names.empty()) return;
  log::info("publishing again: {}", join(names));
  names.insert(names.begin(), {"publish", "--"});
  const fs::path file = folder_ / "catch-up.json";
  RunLedger().write(file);
  ChildRun child(
      launch_, names, lock, file,
      std::ranges::max_element(schedules_, {}, &ScheduledRun::timeout_seconds)->timeout_seconds);
  await(child);
  since_catch_up_.emplace();
}

void Scheduler::tend_alerts() {
  const std::optional<File> lock = try_lock_in(folder_, "alert.lock");
  if (!lock) return;
  if (has_passed(since_failed_delivery_, kSecondsBetweenLooks) && !AlertOutbox(project_).deliver())
    since_failed_delivery_.emplace();
  double seconds = kSecondsBetweenLooks;
  for (const Alert& alert : project_.alerts())
    seconds = std::min(seconds, static_cast<double>(alert.max_age.value_or(kDay)) / kSecond / 2);
  if (!has_passed(since_stale_check_, seconds)) return;
  since_stale_check_.emplace();
  notice_stale(project_, now());
}

}  // namespace dimsmith
