#pragma once

#include <atomic>
#include <cstdint>
#include <thread>

#include <sys/socket.h>

#include "project/model.h"

namespace dimsmith::test {

/// A socket after bind() or connect() to that loopback port.
int loopback_socket(int port, int (*attach)(int, const sockaddr*, socklen_t));

/// A loopback proxy in front of a test server, which fails once enough bytes have passed.
class FaultyLink {
 public:
  enum class Fault { Cut, Stall };
  static constexpr uint64_t kNever = UINT64_MAX;

  explicit FaultyLink(const Connection& server);
  FaultyLink(const FaultyLink&) = delete;
  FaultyLink& operator=(const FaultyLink&) = delete;
  ~FaultyLink();

  /// The server's, but through the link.
  const Connection& connection() const { return connection_; }

  /// Counts from now, over all connections and both directions. The fault hits all of them.
  /// Connections from before are closed.
  void fail_after(uint64_t bytes, Fault fault = Fault::Cut);
  /// The same, but it closes none, and goes on counting.
  void fail_after_more(uint64_t bytes) { limit_ = passed_ + bytes; }
  uint64_t bytes_passed() const { return passed_; }
  bool has_failed() const { return passed_ >= limit_; }

 private:
  void relay(const std::stop_token& stop);

  Connection connection_;
  int server_port_;
  int listener_;
  std::atomic<uint64_t> passed_ = 0;
  std::atomic<uint64_t> limit_ = kNever;
  std::atomic<bool> starting_over_ = false;
  std::atomic<Fault> fault_ = Fault::Cut;
  std::jthread thread_;
};

}  // namespace dimsmith::test
