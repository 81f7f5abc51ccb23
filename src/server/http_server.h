#pragma once

#include <atomic>
#include <string>

#include "project/model.h"
#include "server/http_service.h"

struct MHD_Daemon;

namespace dimsmith {

/// Listens from construction on, with a thread for each connection. It keeps the limits that
/// docs/serve.md states, and holds no body in memory.
class HttpServer {
 public:
  HttpServer(const Serve& settings, HttpService& service);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  /// Takes no more connections, and waits up to `seconds` for the answers under way.
  void drain(double seconds);

 private:
  struct Callbacks;

  HttpService& service_;
  std::string certificate_;
  std::string key_;
  std::atomic<unsigned> connections_ = 0;  ///< Those within the limit.
  std::atomic<int> unfinished_ = 0;
  MHD_Daemon* daemon_ = nullptr;
};

}  // namespace dimsmith
