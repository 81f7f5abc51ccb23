#include "base/interrupt.h"

#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <thread>

namespace dimsmith {
namespace {

std::mutex interrupt_mutex;
std::condition_variable interrupt_changed;
bool interrupted = false;
int busy_threads = 0;
thread_local int uninterrupted_depth = 0;

int next_signal(const sigset_t& signals) {
  int number = 0;
  sigwait(&signals, &number);
  return number;
}

}  // namespace

void on_interrupt(std::function<void()> handler) {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited {};
    sigaction(number, nullptr, &inherited);
    const bool under_nohup = number == SIGHUP && inherited.sa_handler == SIG_IGN;
    if (!under_nohup) sigaddset(&signals, number);
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  std::thread([signals, handler = std::move(handler)] {
    next_signal(signals);
    std::thread([signals] { std::_Exit(128 + next_signal(signals)); }).detach();
    std::unique_lock lock(interrupt_mutex);
    interrupted = true;
    interrupt_changed.wait(lock, [] { return busy_threads == 0; });
    lock.unlock();
    handler();
  }).detach();
}

Uninterrupted::Uninterrupted() {
  if (uninterrupted_depth++ > 0) return;
  std::unique_lock lock(interrupt_mutex);
  interrupt_changed.wait(lock, [] { return !interrupted; });
  ++busy_threads;
}

Uninterrupted::~Uninterrupted() {
  if (--uninterrupted_depth > 0) return;
  const std::lock_guard lock(interrupt_mutex);
  --busy_threads;
  interrupt_changed.notify_all();
}

}  // namespace dimsmith
