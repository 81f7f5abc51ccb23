#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/text.h"
#include "base/time.h"

namespace dimsmith {

/// One load of a transform, publish of a dictionary, or run of a job.
struct JournalEntry {
  Micros time = 0;  ///< When it ended.
  bool failed = false;
  double seconds = 0;
  uint64_t rows = 0;  ///< Read by a load, or held by a dictionary.
  uint64_t inserted = 0;
  uint64_t versioned = 0;
  uint64_t overwritten = 0;
  uint64_t closed = 0;

  uint64_t changed() const { return inserted + versioned + overwritten + closed; }
};

/// How one transform, dictionary or job has fared. A time of 0 means never.
struct TrackRecord {
  Micros last_success = 0;
  Micros last_failure = 0;
  std::string error;      ///< Of the last failure, redacted.
  uint64_t failures = 0;  ///< Ever.
  /// The oldest first, and at most Journal::kRecent.
  std::vector<JournalEntry> recent;
  /// Of a dictionary: each server's error at the last publish that reached them; empty if none.
  std::map<std::string, std::string> servers;
  bool is_running = false;  ///< A living process has yet to report on it.

  /// The newest of `recent` that succeeded, or null.
  const JournalEntry* last_good() const;
  bool is_failing() const { return !recent.empty() && recent.back().failed; }
};

/// What `serve` remembers of one <schedule>. A time of 0 means never.
struct ScheduleState {
  Micros last_firing = 0;  ///< When the last run was due.
  Micros next_firing = 0;
  int attempt = 0;      ///< Of that run, from 1.
  std::string outcome;  ///< "running", "retrying", "ok" or "failed"; empty before the first run.
  std::string error;
  Micros last_success = 0;
  uint64_t failures = 0;                     ///< Attempts that failed, ever.
  std::map<std::string, std::string> notes;  ///< Whatever else must outlast a restart.

  bool is_failing() const { return outcome == "failed" || outcome == "retrying"; }
};

enum class Tracked { Transform, Dictionary, Job };

/// Track records by name.
struct TrackRecords {
  std::map<std::string, TrackRecord> transforms;
  std::map<std::string, TrackRecord> dictionaries;
  std::map<std::string, TrackRecord> jobs;

  std::map<std::string, TrackRecord>& of(Tracked kind);
};

/// `journal/` in the data folder: how runs went, for those who were not watching. Any number of
/// threads and processes may read and write. Reading takes a damaged file for an absent one;
/// writing throws. docs/formats.md describes the files.
class Journal {
 public:
  static constexpr size_t kRecent = 60;

  explicit Journal(const fs::path& data_dir) : folder_(data_dir / "journal") {}

  /// What a dead process had yet to report on has failed. It writes nothing.
  TrackRecords read() const;
  std::map<std::string, ScheduleState> schedules() const;

  /// `entry` has failed if there is an `error`.
  void record(Tracked kind, const std::string& name, JournalEntry entry, const std::string& error,
              const std::map<std::string, std::string>& servers = {}) const;
  /// Drops the text of the last failure, which may quote rows.
  void forget_error(Tracked kind, const std::string& name) const;
  /// Reads, changes and durably writes in one step.
  void update_schedule(const std::string& name,
                       const std::function<void(ScheduleState&)>& change) const;

 private:
  friend class RunMarker;
  fs::path folder_;
};

/// Says what this process has set out to do. If the process dies while the marker lives, whatever
/// has not been recorded since counts as failed.
class RunMarker {
 public:
  /// Also makes the failures of dead processes permanent.
  RunMarker(const Journal& journal, const Strings& transforms, const Strings& dictionaries,
            const Strings& jobs = {});
  RunMarker(const RunMarker&) = delete;
  RunMarker& operator=(const RunMarker&) = delete;
  ~RunMarker();

 private:
  std::optional<File> file_;
};

}  // namespace dimsmith
