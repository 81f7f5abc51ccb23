#include "server/metrics.h"

#include <sys/stat.h>

#include "base/error.h"
#include "server/published.h"

namespace dimsmith {
namespace {

std::string metric_label(std::string_view name, std::string_view value) {
  return fmt::format(
      "{}=\"{}\"", name,
      replace_all(replace_all(replace_all(value, "\\", "\\\\"), "\"", "\\\""), "\n", "\\n"));
}

class Family {
 public:
  Family(const std::string& name, std::string_view type, std::string_view help)
      : name_("dimsmith_" + name),
        text_(fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help, type)) {}

  void add(uint64_t value) { text_ += fmt::format("{} {}\n", name_, value); }

  void add(std::string_view label, std::string_view label_value, uint64_t value) {
    add(metric_label(label, label_value), value);
  }

  template <typename Number>
  void add(const std::string& labels, Number value) {
    text_ += fmt::format("{}{{{}}} {}\n", name_, labels, value);
  }

  const std::string& text() const { return text_; }

 private:
  std::string name_;
  std::string text_;
};

uint64_t written_at(const File& file) {
  struct stat status {};
  fstat(file.fd(), &status);
  return static_cast<uint64_t>(status.st_mtime);
}

std::string dictionary_metrics(const SnapshotStore& store) {
  Family up("dictionary_up", "gauge", "1 if the current snapshot can be served.");
  Family rows("dictionary_rows", "gauge", "Rows of the current snapshot.");
  Family bytes("dictionary_bytes", "gauge", "Size of the current snapshot.");
  Family time("dictionary_snapshot_timestamp_seconds", "gauge", "When it was written.");
  for (const std::string& name : store.names()) {
    try {
      const std::optional<OpenSnapshot> open = open_published(store, name, "");
      if (!open) continue;
      up.add("dictionary", name, 1);
      rows.add("dictionary", name, open->snapshot.rows);
      bytes.add("dictionary", name, open->snapshot.bytes);
      time.add("dictionary", name, written_at(open->file));
    } catch (const Error&) {
      up.add("dictionary", name, 0);
    }
  }
  return up.text() + rows.text() + bytes.text() + time.text();
}

class RunFamilies {
 public:
  void add(std::string_view kind, const std::string& name, const TrackRecord& record) {
    const std::string labels =
        add_outcomes(kind, name, record.last_success, record.failures, record.is_failing());
    const JournalEntry* last = record.last_good();
    if (last == nullptr) return;
    if (kind != "dictionary") seconds_.add(labels, last->seconds);
    if (kind != "job") rows_.add(labels, last->rows);
    if (kind == "transform") changes_.add(labels, last->changed());
  }

  void add(const std::string& name, const ScheduleState& state) {
    next_.add(
        add_outcomes("schedule", name, state.last_success, state.failures, state.is_failing()),
        state.next_firing / kSecond);
  }

  std::string text() const {
    return success_.text() + failing_.text() + failures_.text() + seconds_.text() + rows_.text() +
           changes_.text() + next_.text();
  }

 private:
  /// Gives the labels.
  std::string add_outcomes(std::string_view kind, const std::string& name, Micros last_success,
                           uint64_t failures, bool failing) {
    std::string labels = metric_label("kind", kind) + "," + metric_label("name", name);
    success_.add(labels, last_success / kSecond);
    failures_.add(labels, failures);
    failing_.add(labels, failing ? 1 : 0);
    return labels;
  }

  Family success_{"last_success_timestamp_seconds", "gauge", "When it last succeeded, or 0."};
  Family failing_{"failing", "gauge", "1 if its last run failed."};
  Family failures_{"failures_total", "counter", "Runs that failed."};
  Family seconds_{"last_duration_seconds", "gauge", "How long its last success took."};
  Family rows_{"last_rows", "gauge", "Rows that its last success read or published."};
  Family changes_{"last_changes", "gauge", "Keys that its last success changed."};
  Family next_{"next_run_timestamp_seconds", "gauge", "When a schedule is next due."};
};

}  // namespace

std::string run_metrics(const Outline& outline, const Journal& journal) {
  TrackRecords records = journal.read();
  RunFamilies families;
  for (const TransformOutline& each : outline.transforms)
    families.add("transform", each.name, records.transforms[each.name]);
  for (const DictionaryOutline& each : outline.dictionaries)
    families.add("dictionary", each.name, records.dictionaries[each.name]);
  for (const JobOutline& each : outline.jobs)
    families.add("job", each.name, records.jobs[each.name]);
  std::map<std::string, ScheduleState> schedules = journal.schedules();
  for (const std::string& name : outline.schedules) families.add(name, schedules[name]);
  return families.text();
}

void ServeMetrics::count(const HttpOutcome& outcome) {
  const std::lock_guard lock(mutex_);
  if (outcome.status != 0) ++requests_[outcome.status];
  if (outcome.whole) {
    bytes_ += outcome.bytes;
  } else {
    ++cut_;
  }
}

std::string ServeMetrics::render(const SnapshotStore& store) const {
  Family requests("http_requests_total", "counter", "Requests that got an answer.");
  Family bytes("http_response_bytes_total", "counter",
               "Body bytes of answers that went out whole.");
  Family cut("http_cut_requests_total", "counter", "Requests whose client left or fell silent.");
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [status, count] : requests_) {
      requests.add("status", std::to_string(status), count);
    }
    bytes.add(bytes_);
    cut.add(cut_);
  }
  return requests.text() + bytes.text() + cut.text() + dictionary_metrics(store);
}

}  // namespace dimsmith
