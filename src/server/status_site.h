#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "server/http_service.h"
#include "server/status_sources.h"

namespace dimsmith {

/// The status page, its key search and its assets. Thread-safe.
class StatusSite {
 public:
  StatusSite(fs::path data_dir, StatusSources sources);

  /// Refuses a path that is none of its own.
  HttpReply answer(const HttpRequest& request);
  /// The project as it is now. While its files are wrong: as it last was, with the problem.
  Outline outline();

 private:
  HttpReply overview(const HttpRequest& request);
  HttpReply history(const HttpRequest& request);
  /// Waits a few seconds for a database, and then throws and lets the question end by itself.
  template <typename Answer>
  Answer ask_in_time(std::function<Answer()> question);

  fs::path data_dir_;
  StatusSources sources_;
  std::mutex mutex_;
  Outline last_outline_;
  std::shared_ptr<std::atomic<int>> open_questions_ = std::make_shared<std::atomic<int>>(0);
};

}  // namespace dimsmith
