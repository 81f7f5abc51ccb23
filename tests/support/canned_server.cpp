#include "support/canned_server.h"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include "support/faulty_link.h"

namespace dimsmith::test {

std::string http_answer(const std::string& head, const std::string& body) {
  return fmt::format("HTTP/1.1 {}\r\nContent-Length: {}\r\n\r\n{}", head, body.size(), body);
}

CannedServer::CannedServer(std::map<std::string, std::string> answers)
    : answers_(std::move(answers)), listener_(loopback_socket(port_, bind)) {
  listen(listener_, 4);
  thread_ = std::jthread([this](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      if (pollfd waiting{listener_, POLLIN}; poll(&waiting, 1, 10) > 0) serve();
    }
  });
}

CannedServer::~CannedServer() {
  thread_ = {};
  close(listener_);
}

std::string CannedServer::url(const std::string& path, const std::string& credentials) const {
  return fmt::format("http://{}127.0.0.1:{}{}", credentials, port_, path);
}

void CannedServer::set(const std::string& path, const std::string& answer) {
  const std::lock_guard lock(mutex_);
  answers_[path] = answer;
}

std::string CannedServer::last_request() {
  const std::lock_guard lock(mutex_);
  return request_;
}

Strings CannedServer::requests() {
  const std::lock_guard lock(mutex_);
  return requests_;
}

void CannedServer::serve() {
  constexpr std::string_view kLength = "content-length: ";
  const std::lock_guard lock(mutex_);
  const int client = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC);
  request_.clear();
  char c = 0;
  while (!request_.ends_with("\r\n\r\n") && read(client, &c, 1) == 1) request_ += c;
  if (const size_t at = to_lower(request_).find(kLength); at != std::string::npos) {
    const size_t whole = request_.size() + std::stoul(request_.substr(at + kLength.size()));
    while (request_.size() < whole && read(client, &c, 1) == 1) request_ += c;
  }
  requests_.push_back(request_);
  const std::string path = split(split(request_ + " ", ' ')[1], '?')[0];
  const std::string& bytes = answers_[answers_.contains(path) ? path : "*"];
  send(client, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  close(client);
}

}  // namespace dimsmith::test
