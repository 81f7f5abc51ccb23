#include "support/process.h"

#include <csignal>
#include <cstdlib>
#include <thread>

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/time.h"

namespace dimsmith::test {

Process::Process(const Strings& command, const Environment& environment)
    : folder_(fs::temp_directory_path()) {
  Strings words = {"env"};
  for (const auto& [name, value] : environment) words.push_back(fmt::format("{}={}", name, value));
  words.insert(words.end(), command.begin(), command.end());
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  const File in("/dev/null", O_RDONLY);
  const File out(folder_.path() / "out", O_WRONLY | O_CREAT);
  const File err(folder_.path() / "err", O_WRONLY | O_CREAT);

  pid_ = fork();
  if (pid_ < 0) fail("cannot start {}", command.at(0));
  if (pid_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(in.fd(), STDIN_FILENO);
  dup2(out.fd(), STDOUT_FILENO);
  dup2(err.fd(), STDERR_FILENO);
  // A socket that the child kept open could be holding a lock.
  closefrom(STDERR_FILENO + 1);
  execv("/usr/bin/env", argv.data());
  _exit(127);
}

Process::~Process() {
  if (!running()) return;
  signal(SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void Process::signal(int number) const {
  if (exit_code_ < 0) kill(pid_, number);
}

bool Process::running() {
  int status = 0;
  if (exit_code_ < 0 && waitpid(pid_, &status, WNOHANG) == pid_) {
    exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return exit_code_ < 0;
}

std::string Process::err() const { return read_file(folder_.path() / "err"); }

Outcome Process::wait(double seconds) {
  wait_until(
      "a process to end", [&] { return !running(); }, seconds);
  return {exit_code_, read_file(folder_.path() / "out"), err()};
}

void wait_until(const std::string& what, const std::function<bool()>& condition, double seconds) {
  for (const Stopwatch waited; !condition();) {
    if (waited.seconds() > seconds) fail("waited {} s for {}", seconds, what);
    std::this_thread::sleep_for(std::chrono::milliseconds(waited.seconds() < 2 ? 3 : 50));
  }
}

int rounds(const char* variable, int quick) {
  const char* stated = std::getenv(variable);
  return stated == nullptr ? quick : std::stoi(stated);
}

int free_port() {
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  const bool bound =
      bind(listener, generic, size) == 0 && getsockname(listener, generic, &size) == 0;
  close(listener);
  if (!bound) fail("there is no free port");
  return ntohs(address.sin_port);
}

}  // namespace dimsmith::test
