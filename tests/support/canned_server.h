#pragma once

#include <map>
#include <mutex>
#include <string>
#include <thread>

#include "support/process.h"

namespace dimsmith::test {

/// `head` is the status and any further headers.
std::string http_answer(const std::string& head, const std::string& body = "");

/// A mock on loopback, which sends the bytes that it was given for a path and hangs up.
class CannedServer {
 public:
  /// The path "*" stands for all others.
  explicit CannedServer(std::map<std::string, std::string> answers = {});
  CannedServer(const CannedServer&) = delete;
  CannedServer& operator=(const CannedServer&) = delete;
  ~CannedServer();

  std::string url(const std::string& path, const std::string& credentials = "") const;
  void set(const std::string& path, const std::string& answer);
  /// Its head and its body.
  std::string last_request();
  /// The same of all, in order.
  Strings requests();

 private:
  void serve();

  std::map<std::string, std::string> answers_;
  int port_ = free_port();
  int listener_;
  std::mutex mutex_;
  std::string request_;
  Strings requests_;
  std::jthread thread_;
};

}  // namespace dimsmith::test
