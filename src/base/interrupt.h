#pragma once

#include <functional>

namespace dimsmith {

/// Every step of dimsmith survives being killed, so Ctrl-C needs no cancelling of calls in flight:
/// a handler says what happened and ends the process.
///
/// Call this before any thread starts. It takes over SIGINT, SIGTERM and SIGHUP, and runs `handler`
/// on a thread of its own once no Uninterrupted exists. A second signal ends the process at once.
void on_interrupt(std::function<void()> handler);

/// Keeps the handler waiting while a short step switches something and records that it did.
/// These nest. Once a signal has come, a thread that makes its first one stops there.
class Uninterrupted {
 public:
  Uninterrupted();
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
  ~Uninterrupted();
};

}  // namespace dimsmith
