#pragma once

#include <optional>

#include "base/files.h"
#include "base/text.h"
#include "base/time.h"

namespace dimsmith {

/// How to start this program on the same project.
struct Launch {
  fs::path program;
  Strings options;     ///< Global ones, without secrets.
  Strings parameters;  ///< NAME=VALUE.
};

/// A command of this program in a process of its own, which prints to our stderr. It outlives this
/// object, and even this process.
class ChildRun {
 public:
  /// The child holds `lock` for as long as it lives.
  ChildRun(const Launch& launch, const Strings& command, const File& lock, const fs::path& ledger,
           int timeout_seconds);

  /// Does not wait. Past the timeout it asks the child to stop, and a little later kills it.
  bool has_ended();
  /// Only the first call counts: a second signal would cut a commit short.
  void ask_to_stop();
  bool timed_out() const { return timed_out_; }
  /// The signal that ended it, or 0.
  int signal() const;

 private:
  pid_t pid_ = 0;
  int timeout_seconds_;
  Stopwatch age_;
  bool asked_ = false;
  bool timed_out_ = false;
  std::optional<int> status_;
};

}  // namespace dimsmith
