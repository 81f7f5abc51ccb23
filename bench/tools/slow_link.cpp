// A loopback proxy that puts a server some milliseconds away:
//
//   slow_link LISTEN_PORT SERVER_PORT ROUND_TRIP_MILLISECONDS

#include <chrono>
#include <cstdio>
#include <deque>
#include <string>
#include <thread>
#include <vector>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

int without_delay(int socket) {
  const int on = 1;
  setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return socket;
}

/// A socket after bind() or connect() to that loopback port.
int attached(int port, int (*attach)(int, const sockaddr*, socklen_t)) {
  const int fd = without_delay(socket(AF_INET, SOCK_STREAM, 0));
  const sockaddr_in address{AF_INET, htons(static_cast<uint16_t>(port)), {htonl(INADDR_LOOPBACK)}};
  if (attach(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    std::perror("slow_link");
    _exit(1);
  }
  return fd;
}

void relay(int from, int to, Clock::duration delay) {
  // About what Linux lets a connection have under way.
  constexpr size_t kWindow = size_t{4} << 20U;
  std::deque<std::pair<Clock::time_point, std::string>> under_way;
  std::vector<char> buffer(size_t{1} << 18U);
  size_t bytes = 0;
  for (bool open = true; open || !under_way.empty();) {
    const auto wait = under_way.empty() ? Clock::duration(std::chrono::milliseconds(999))
                                        : std::max(under_way.front().first - Clock::now(), {});
    const timespec timeout{0, std::chrono::nanoseconds(wait).count()};
    pollfd readable{open && bytes < kWindow ? from : -1, POLLIN};
    if (ppoll(&readable, 1, &timeout, nullptr) > 0) {
      const ssize_t count = read(from, buffer.data(), buffer.size());
      open = count > 0;
      if (open) under_way.emplace_back(Clock::now() + delay, std::string(buffer.data(), count));
      bytes += open ? count : 0;
    }
    for (; !under_way.empty() && under_way.front().first <= Clock::now(); under_way.pop_front()) {
      const std::string& piece = under_way.front().second;
      send(to, piece.data(), piece.size(), MSG_NOSIGNAL);
      bytes -= piece.size();
    }
  }
  shutdown(to, SHUT_WR);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const int listener = attached(std::stoi(argv[1]), bind);
  const Clock::duration delay = Clock::duration(milliseconds(std::stoi(argv[3]))) / 2;
  listen(listener, SOMAXCONN);
  for (int client = 0; (client = accept(listener, nullptr, nullptr)) >= 0;) {
    std::thread([=, server = attached(std::stoi(argv[2]), connect)] {
      std::thread up(relay, without_delay(client), server, delay);
      relay(server, client, delay);
      up.join();
      close(client);
      close(server);
    }).detach();
  }
  return 1;
}
