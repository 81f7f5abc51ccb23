#include "server/metrics.h"

#include <sys/stat.h>

#include "base/error.h"
#include "server/published.h"

namespace dimsmith {
namespace {

class Family {
 public:
  Family(const std::string& name, std::string_view type, std::string_view help)
      : name_("dimsmith_" + name),
        text_(fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help, type)) {}

  void add(uint64_t value) { text_ += fmt::format("{} {}\n", name_, value); }

  void add(std::string_view label, std::string_view label_value, uint64_t value) {
    const std::string escaped =
        replace_all(replace_all(replace_all(label_value, "\\", "\\\\"), "\"", "\\\""), "\n", "\\n");
    text_ += fmt::format("{}{{{}=\"{}\"}} {}\n", name_, label, escaped, value);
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

}  // namespace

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
