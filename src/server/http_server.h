#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "base/files.h"

struct MHD_Daemon;

namespace dimsmith {

struct HttpRequest {
  std::string method;
  std::string path;
  std::map<std::string, std::string> query;
  std::string credential;  ///< A Bearer token or a Basic password.

  std::string parameter(const std::string& name) const {
    return query.contains(name) ? query.at(name) : "";
  }
};

/// It always goes out whole and with a Content-Length: ClickHouse takes a short answer for all
/// rows, and resumes a download without asking whether the data has changed.
struct HttpReply {
  unsigned status = 200;
  std::string text;
  std::shared_ptr<const File> file;  ///< Sent in place of `text`.
  std::map<std::string, std::string> headers = {{"Content-Type", "text/plain; charset=utf-8"}};
};

/// Listens from construction on, with a thread for each connection.
class HttpServer {
 public:
  /// Called on many threads at once. An exception is logged and answered with 500.
  using Handler = std::function<HttpReply(const HttpRequest&)>;

  HttpServer(const std::string& host, int port, Handler handler);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  /// Takes no more connections, and waits up to `seconds` for the answers under way.
  void drain(double seconds);

 private:
  struct Callbacks;

  Handler handler_;
  std::atomic<int> unfinished_ = 0;
  MHD_Daemon* daemon_ = nullptr;
};

}  // namespace dimsmith
