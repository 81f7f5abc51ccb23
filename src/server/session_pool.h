#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "engine/engine.h"

namespace dimsmith {

/// A fixed number of sessions of the embedded engine, set up to use little memory. The engine
/// starts on first use. Thread-safe.
class SessionPool {
 public:
  /// Make it before any other thread runs. A `most_memory` of 0 is no limit on a statement's bytes.
  SessionPool(size_t sessions, uint64_t most_memory);

  /// Waits for a free session, and gives what `work` makes with it.
  template <typename Work>
  auto use(Work work) {
    return work(*borrow());
  }

 private:
  struct Session {
    std::unique_ptr<Engine> engine;
    bool set_up = false;
  };

  /// The session is free again when the pointer goes.
  std::shared_ptr<Engine> borrow();

  uint64_t most_memory_;
  std::mutex mutex_;
  std::condition_variable freed_;
  std::vector<Session> free_;
};

}  // namespace dimsmith
