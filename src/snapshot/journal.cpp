#include "snapshot/journal.h"

#include <algorithm>

#include <fcntl.h>
#include <nlohmann/json.hpp>
#include <sys/file.h>

#include "base/digest.h"
#include "base/error.h"
#include "base/secrets.h"

namespace dimsmith {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(JournalEntry, time, failed, seconds, rows, inserted, versioned,
                                   overwritten, closed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TrackRecord, last_success, last_failure, error, failures, recent,
                                   servers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ScheduleState, last_firing, next_firing, attempt, outcome, error,
                                   last_success, failures, notes)

namespace {

constexpr int kJournalFormat = 1;
constexpr mode_t kJournalMode = 0640;
constexpr const char* kDied = "its run ended without reporting: it was killed, or it crashed";

const char* kind_name(Tracked kind) {
  if (kind == Tracked::Job) return "job";
  return kind == Tracked::Transform ? "transform" : "dictionary";
}

/// What a RunMarker's file says.
struct Intent {
  Micros started = 0;
  std::map<std::string, Strings> names;  ///< By kind.
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Intent, started, names)

template <typename State>
struct Filed {
  std::string name;
  State state;
};

template <typename State>
std::optional<Filed<State>> read_filed(const fs::path& path) {
  try {
    const auto json = nlohmann::json::parse(read_file(path));
    if (json.at("format") != kJournalFormat) return std::nullopt;
    return Filed<State>{json.at("name").get<std::string>(), json.at("state").get<State>()};
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

std::string filed_text(const std::string& name, const nlohmann::json& state) {
  const nlohmann::json json = {{"format", kJournalFormat}, {"name", name}, {"state", state}};
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

fs::path journal_path(const fs::path& folder, std::string_view kind, const std::string& name) {
  return folder / fmt::format("{}.{}.json", kind, sha256_hex(name).substr(0, 16));
}

std::vector<fs::path> journal_paths(const fs::path& folder, const std::string& kind) {
  std::vector<fs::path> paths;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().filename().string().starts_with(kind + ".")) paths.push_back(entry.path());
  }
  return paths;
}

template <typename State>
std::map<std::string, State> read_all_filed(const fs::path& folder, const std::string& kind) {
  std::map<std::string, State> states;
  for (const fs::path& path : journal_paths(folder, kind)) {
    if (auto filed = read_filed<State>(path)) states[filed->name] = std::move(filed->state);
  }
  return states;
}

File lock_journal(const fs::path& folder) {
  constexpr double kLongestWait = 2;
  make_folder(folder);
  File lock(folder, O_RDONLY | O_DIRECTORY);
  if (!lock.lock(kLongestWait)) fail("another process holds {}", folder.string());
  return lock;
}

/// The lock's holder writes here and renames, so killed writers leave one file at most.
File write_journal_aside(const fs::path& folder, const std::string& text) {
  std::error_code ignored;
  fs::remove(folder / ".partial", ignored);
  File file(folder / ".partial", O_WRONLY | O_CREAT | O_EXCL, kJournalMode);
  file.write(text);
  return file;
}

/// Needs the lock. It does not sync: a run must not wait for the disk once for each transform.
void change_record(const fs::path& folder, Tracked kind, const std::string& name,
                   const std::function<void(TrackRecord&)>& change) {
  const fs::path path = journal_path(folder, kind_name(kind), name);
  TrackRecord record = read_filed<TrackRecord>(path).value_or(Filed<TrackRecord>()).state;
  change(record);
  write_journal_aside(folder, filed_text(name, record)).rename(path);
}

std::string storable_error(const std::string& error) {
  constexpr size_t kLongest = 4000;
  const std::string text = redact(error);
  return text.size() <= kLongest ? text : text.substr(0, kLongest) + "...";
}

void add_entry(TrackRecord& record, JournalEntry entry, const std::string& error) {
  entry.failed = !error.empty();
  (entry.failed ? record.last_failure : record.last_success) = entry.time;
  if (entry.failed) {
    record.error = storable_error(error);
    ++record.failures;
  }
  record.recent.push_back(entry);
  if (record.recent.size() > Journal::kRecent) record.recent.erase(record.recent.begin());
}

struct MarkedRun {
  fs::path path;
  Intent intent;
  bool is_alive = false;

  void for_each_name(const std::function<void(Tracked, const std::string&)>& visit) const {
    for (const Tracked kind : {Tracked::Transform, Tracked::Dictionary, Tracked::Job}) {
      const auto names = intent.names.find(kind_name(kind));
      if (names == intent.names.end()) continue;
      for (const std::string& name : names->second) visit(kind, name);
    }
  }

  void apply_to(TrackRecord& record) const {
    if (std::max(record.last_success, record.last_failure) >= intent.started) return;
    if (is_alive) {
      record.is_running = true;
    } else {
      add_entry(record, {.time = intent.started}, kDied);
    }
  }
};

/// A marker's owner holds its lock until it has removed the file.
std::vector<MarkedRun> marked_runs(const fs::path& folder) {
  std::vector<MarkedRun> runs;
  for (const fs::path& path : journal_paths(folder, "run")) {
    try {
      const File file(path, O_RDONLY);
      const bool is_alive = ::flock(file.fd(), LOCK_SH | LOCK_NB) != 0;
      runs.push_back({path, read_filed<Intent>(path).value_or(Filed<Intent>()).state, is_alive});
    } catch (const Error&) {
      continue;  // Its run has just ended.
    }
  }
  return runs;
}

}  // namespace

const JournalEntry* TrackRecord::last_good() const {
  const auto last = std::find_if(recent.rbegin(), recent.rend(),
                                 [](const JournalEntry& entry) { return !entry.failed; });
  return last == recent.rend() ? nullptr : &*last;
}

std::map<std::string, TrackRecord>& TrackRecords::of(Tracked kind) {
  if (kind == Tracked::Job) return jobs;
  return kind == Tracked::Transform ? transforms : dictionaries;
}

TrackRecords Journal::read() const {
  // Markers first: a run that is dead by now has written all that it ever will.
  const std::vector<MarkedRun> runs = marked_runs(folder_);
  TrackRecords records;
  for (const Tracked kind : {Tracked::Transform, Tracked::Dictionary, Tracked::Job})
    records.of(kind) = read_all_filed<TrackRecord>(folder_, kind_name(kind));
  for (const MarkedRun& run : runs) {
    run.for_each_name(
        [&](Tracked kind, const std::string& name) { run.apply_to(records.of(kind)[name]); });
  }
  return records;
}

std::map<std::string, ScheduleState> Journal::schedules() const {
  return read_all_filed<ScheduleState>(folder_, "schedule");
}

void Journal::record(Tracked kind, const std::string& name, JournalEntry entry,
                     const std::string& error,
                     const std::map<std::string, std::string>& servers) const {
  const File lock = lock_journal(folder_);
  change_record(folder_, kind, name, [&](TrackRecord& record) {
    add_entry(record, entry, error);
    if (!servers.empty() || error.empty()) record.servers.clear();
    for (const auto& [server, text] : servers) record.servers[server] = storable_error(text);
  });
}

void Journal::forget_error(Tracked kind, const std::string& name) const {
  const File lock = lock_journal(folder_);
  change_record(folder_, kind, name, [](TrackRecord& record) {
    if (!record.error.empty()) record.error = "the reason was dropped by an undo or erase";
  });
}

void Journal::update_schedule(const std::string& name,
                              const std::function<void(ScheduleState&)>& change) const {
  const File lock = lock_journal(folder_);
  const fs::path path = journal_path(folder_, "schedule", name);
  ScheduleState state = read_filed<ScheduleState>(path).value_or(Filed<ScheduleState>()).state;
  change(state);
  state.error = storable_error(state.error);
  write_atomically(path, filed_text(name, state), kJournalMode);
}

RunMarker::RunMarker(const Journal& journal, const Strings& transforms, const Strings& dictionaries,
                     const Strings& jobs) {
  const fs::path& folder = journal.folder_;
  const File lock = lock_journal(folder);
  std::error_code ignored;
  for (const MarkedRun& run : marked_runs(folder)) {
    if (run.is_alive) continue;
    run.for_each_name([&](Tracked kind, const std::string& name) {
      change_record(folder, kind, name, [&](TrackRecord& record) { run.apply_to(record); });
    });
    fs::remove(run.path, ignored);
  }
  const Intent intent{now(),
                      {{kind_name(Tracked::Transform), transforms},
                       {kind_name(Tracked::Dictionary), dictionaries},
                       {kind_name(Tracked::Job), jobs}}};
  const std::string id = random_hex(8);
  file_.emplace(write_journal_aside(folder, filed_text(id, intent)));
  file_->lock(0);
  file_->rename(journal_path(folder, "run", id));
}

RunMarker::~RunMarker() {
  std::error_code ignored;
  if (file_) fs::remove(file_->path(), ignored);
}

}  // namespace dimsmith
