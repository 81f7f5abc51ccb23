#pragma once

#include <functional>
#include <map>
#include <string>

#include <sys/types.h>

#include "base/files.h"
#include "base/text.h"

namespace dimsmith::test {

using Environment = std::map<std::string, std::string>;

struct Outcome {
  int exit_code = 0;  ///< 128 plus the signal's number if one ended the process.
  std::string out;
  std::string err;
};

/// A child process, killed when this object or the test program goes.
class Process {
 public:
  /// `environment` is added to ours. Standard input is empty.
  explicit Process(const Strings& command, const Environment& environment = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  void signal(int number) const;
  bool running();
  /// What it has written to stderr so far.
  std::string err() const;
  /// Throws if it has not ended by then.
  Outcome wait(double seconds = 120);

 private:
  ScratchFolder folder_;
  pid_t pid_ = 0;
  int exit_code_ = -1;
};

/// Polls until `condition` holds, and throws an Error that names `what` if it does not in time.
void wait_until(const std::string& what, const std::function<bool()>& condition,
                double seconds = 60);

/// How often a test repeats: `quick`, unless that documented environment variable says otherwise.
int rounds(const char* variable, int quick);

/// A loopback port that nothing listens on.
int free_port();

}  // namespace dimsmith::test
