#include "server/stale_watch.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/interrupt.h"
#include "server/alerts.h"
#include "server/timetable.h"

namespace dimsmith {
namespace {

struct WatchedThing {
  std::string name;  ///< Such as "transform customers".
  Micros last_success = 0;
  const ScheduledRun* schedule = nullptr;
};

bool is_loaded_somewhere(const Project& project, const std::string& transform) {
  try {
    return project.transform(transform).has_target();
  } catch (const Error&) {
    return true;  // It waits for a variable that only its runs need.
  }
}

/// The transforms with a target and the dictionaries, or those of them in `names`.
std::vector<WatchedThing> watched_things(const Project& project, TrackRecords& records,
                                         const Strings& names) {
  std::vector<WatchedThing> things;
  for (const std::string& name : project.transform_names()) {
    if ((names.empty() || has(names, name)) && is_loaded_somewhere(project, name))
      things.push_back({"transform " + name, records.transforms[name].last_success});
  }
  for (const std::string& name : project.dictionary_names()) {
    if (names.empty() || has(names, name))
      things.push_back({"dictionary " + name, records.dictionaries[name].last_success});
  }
  return things;
}

/// A job may leave transforms out on purpose, so it is watched as a whole.
std::vector<WatchedThing> scheduled_things(const Project& project, const Journal& journal,
                                           TrackRecords& records) {
  std::map<std::string, ScheduleState> states = journal.schedules();
  std::vector<WatchedThing> all;
  for (const ScheduledRun& schedule : project.schedules()) {
    const Micros succeeded = states[schedule.label()].last_success;
    std::vector<WatchedThing> things = watched_things(project, records, schedule.names);
    if (things.empty() || (schedule.names.empty() && !project.job_names().empty())) {
      things = {{"the run of " + schedule.label()}};
      for (const auto& [name, job] : records.jobs) {
        if (schedule.names.empty() || has(schedule.names, name))
          things[0].last_success = std::max(things[0].last_success, job.last_success);
      }
    }
    for (const WatchedThing& thing : things)
      all.push_back({thing.name, std::max(thing.last_success, succeeded), &schedule});
  }
  return all;
}

}  // namespace

void notice_stale(const Project& project, Micros time) {
  using Json = nlohmann::json;
  const Journal journal(project.serve().data_dir);
  TrackRecords records = journal.read();
  const fs::path file = project.serve().data_dir / "schedule" / "stale.json";
  Json before = fs::exists(file) ? Json::parse(read_file(file), nullptr, false) : Json();
  if (!before.is_object()) before = Json::object();
  Json after = Json::object();
  const Uninterrupted telling;
  for (const Alert& alert : project.alerts()) {
    if (!alert.on_stale) continue;
    Strings names;
    Strings lines;
    for (const auto& [name, last_success, schedule] :
         alert.max_age ? watched_things(project, records, {})
                       : scheduled_things(project, journal, records)) {
      const Micros since = after["seen " + name] = before.value("seen " + name, time);
      const Micros from = last_success != 0 ? last_success : since;
      if (time <= (schedule != nullptr ? stale_from(*schedule, from) : from + *alert.max_age))
        continue;
      const std::string spell = fmt::format("told {} {} {}", AlertOutbox::id_of(alert), name, from);
      const bool is_new = !before.contains(spell) && !after.contains(spell);
      after[spell] = 1;
      if (!is_new) continue;
      names.push_back(name);
      lines.push_back(name +
                      (last_success == 0
                           ? ": never succeeded"
                           : ": last succeeded " + format_time(floor_to(from, kSecond)) + " UTC"));
    }
    if (names.empty()) continue;
    AlertOutbox(project).add(alert, {"stale", "stale data", names, join(lines, "\n")});
  }
  if (after != before) write_atomically(file, after.dump());
}

}  // namespace dimsmith
