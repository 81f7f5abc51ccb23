#pragma once

#include <map>
#include <mutex>
#include <string>

#include "server/http_service.h"
#include "server/status_sources.h"
#include "snapshot/journal.h"
#include "snapshot/store.h"

namespace dimsmith {

/// What `/metrics` shows. Thread-safe.
class ServeMetrics {
 public:
  void count(const HttpOutcome& outcome);
  /// In Prometheus's text format. A damaged dictionary is reported as such.
  std::string render(const SnapshotStore& store) const;

 private:
  mutable std::mutex mutex_;
  std::map<unsigned, uint64_t> requests_;
  uint64_t bytes_ = 0;
  uint64_t cut_ = 0;
};

/// How the project's transforms, dictionaries, jobs and schedules have fared, in the same format.
std::string run_metrics(const Outline& outline, const Journal& journal);

}  // namespace dimsmith
