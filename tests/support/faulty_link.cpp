#include "support/faulty_link.h"

#include <algorithm>
#include <vector>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

#include "base/error.h"
#include "support/process.h"

namespace dimsmith::test {

int loopback_socket(int port, int (*attach)(int, const sockaddr*, socklen_t)) {
  const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const int on = 1;
  setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  const sockaddr_in address{AF_INET, htons(static_cast<uint16_t>(port)), {htonl(INADDR_LOOPBACK)}};
  if (attach(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    fail("cannot use port {}", port);
  }
  return fd;
}

namespace {

/// chDB's listener aborts on an HTTP request that ends inside its headers, so it gets none of one.
bool is_torn_request(std::string_view bytes) {
  return std::string_view("POST /").starts_with(bytes.substr(0, 6)) && !contains(bytes, "\r\n\r\n");
}

}  // namespace

FaultyLink::FaultyLink(const Connection& server) : connection_(server), server_port_(server.port) {
  connection_.port = free_port();
  listener_ = loopback_socket(connection_.port, bind);
  listen(listener_, 16);
  thread_ = std::jthread([this](const std::stop_token& stop) { relay(stop); });
}

FaultyLink::~FaultyLink() {
  thread_ = {};
  close(listener_);
}

void FaultyLink::fail_after(uint64_t bytes, Fault fault) {
  starting_over_ = true;
  wait_until("the link to close its connections", [&] { return !starting_over_; });
  fault_ = fault;
  limit_ = bytes;
  passed_ = 0;
}

void FaultyLink::relay(const std::stop_token& stop) {
  // The two ends of a connection stand side by side.
  std::vector<pollfd> ends;
  const auto hang_up = [&](size_t end) {
    for (const size_t each : {end, end ^ 1U}) close(std::exchange(ends[each].fd, -1));
  };
  std::string buffer(size_t{1} << 16U, '\0');
  while (!stop.stop_requested()) {
    ends.push_back({listener_, POLLIN});
    poll(ends.data(), ends.size(), 5);
    const bool called = ends.back().revents != 0;
    ends.pop_back();
    const bool starting_over = starting_over_;
    for (size_t i = 0; i < ends.size(); ++i) {
      if (ends[i].fd >= 0 && (starting_over || (has_failed() && fault_ == Fault::Cut))) hang_up(i);
      if (ends[i].fd < 0 || ends[i].revents == 0 || has_failed()) continue;
      const ssize_t count =
          read(ends[i].fd, buffer.data(), std::min(buffer.size(), limit_ - passed_));
      if (count > 0 && passed_ + static_cast<uint64_t>(count) >= limit_ &&
          is_torn_request({buffer.data(), static_cast<size_t>(count)})) {
        passed_ += static_cast<uint64_t>(count);
      } else if (count <= 0 || send(ends[i ^ 1U].fd, buffer.data(), count, MSG_NOSIGNAL) != count) {
        hang_up(i);
      } else {
        passed_ += static_cast<uint64_t>(count);
      }
    }
    std::erase_if(ends, [](const pollfd& end) { return end.fd < 0; });
    if (starting_over) starting_over_ = false;
    if (has_failed()) std::this_thread::sleep_for(std::chrono::milliseconds(2));
    if (!called) continue;
    ends.push_back({accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC), POLLIN});
    ends.push_back({loopback_socket(server_port_, connect), POLLIN});
  }
  for (const pollfd& end : ends) close(end.fd);
}

}  // namespace dimsmith::test
