#include "server/child_run.h"

#include <csignal>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "server/run_ledger.h"

namespace dimsmith {
namespace {

constexpr int kSecondsToStop = 30;

std::vector<char*> pointers_to(Strings& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

ChildRun::ChildRun(const Launch& launch, const Strings& command, const File& lock,
                   const fs::path& ledger, int timeout_seconds)
    : timeout_seconds_(timeout_seconds) {
  Strings words = {launch.program};
  words.insert(words.end(), launch.options.begin(), launch.options.end());
  words.insert(words.end(), command.begin(), command.end());
  Strings variables = {
      fmt::format("{}={}", kLedgerVariable, ledger.string()),
      fmt::format("{}={}", kLifetimeVariable, timeout_seconds + 2 * kSecondsToStop)};
  for (size_t i = 0; i < launch.parameters.size(); ++i)
    variables.push_back(fmt::format("{}{}={}", kParameterVariable, i, launch.parameters[i]));
  for (char** each = environ; *each != nullptr; ++each) variables.emplace_back(*each);

  constexpr int kLockDescriptor = 3;
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, lock.fd(), kLockDescriptor);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&files, kLockDescriptor + 1);
  // In our session it would get a terminal's Ctrl-C twice: directly, and from us.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  const int code = posix_spawn(&pid_, launch.program.c_str(), &files, &attributes,
                               pointers_to(words).data(), pointers_to(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (code != 0)
    fail("cannot start {}: {}", launch.program.string(), std::generic_category().message(code));
}

bool ChildRun::has_ended() {
  if (int status = 0; !status_ && waitpid(pid_, &status, WNOHANG) != 0) status_ = status;
  if (status_) return true;
  if (age_.seconds() > timeout_seconds_) {
    timed_out_ = true;
    ask_to_stop();
  }
  if (age_.seconds() > timeout_seconds_ + kSecondsToStop) kill(pid_, SIGKILL);
  return false;
}

void ChildRun::ask_to_stop() {
  if (!status_ && !std::exchange(asked_, true)) kill(pid_, SIGTERM);
}

int ChildRun::signal() const { return status_ && WIFSIGNALED(*status_) ? WTERMSIG(*status_) : 0; }

}  // namespace dimsmith
