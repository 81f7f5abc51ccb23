#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "base/files.h"

namespace dimsmith {

using SharedFile = std::shared_ptr<const File>;

struct HttpRequest {
  std::string peer;
  std::string method;
  std::string path;
  std::map<std::string, std::string> query;
  std::map<std::string, std::string> headers;  ///< By lower-case name.
  std::string credential;                      ///< A Bearer token or a Basic password.
  std::shared_ptr<File> body;                  ///< Null for an empty one.

  std::string parameter(const std::string& name) const { return value_in(query, name); }
  std::string header(const std::string& name) const { return value_in(headers, name); }

 private:
  static std::string value_in(const std::map<std::string, std::string>& values,
                              const std::string& name) {
    return values.contains(name) ? values.at(name) : "";
  }
};

/// It always goes out whole and with a Content-Length: ClickHouse takes a short answer for all
/// rows, and resumes a download without asking whether the data has changed.
struct HttpReply {
  unsigned status = 200;
  std::string text;
  SharedFile file;  ///< Sent in place of `text`.
  std::map<std::string, std::string> headers = {{"Content-Type", "text/plain; charset=utf-8"}};
};

/// Thrown to answer with a 4xx status and one line that says why.
struct HttpRefusal {
  unsigned status = 400;
  std::string reason;
  std::map<std::string, std::string> headers;
};

/// How a request ended.
struct HttpOutcome {
  unsigned status = 0;  ///< 0 if the client left or fell silent before its request was whole.
  bool whole = false;   ///< Whether all of the answer went out.
  uint64_t bytes = 0;   ///< Of the answer's body.
  double seconds = 0;
};

/// What an HttpServer serves. It is called on many threads at once. Any exception but an
/// HttpRefusal is logged and answered with 500.
class HttpService {
 public:
  virtual ~HttpService() = default;

  /// Throws for a request whose body need not be read.
  virtual void admit(const HttpRequest& request) = 0;
  /// For a request that was admitted.
  virtual HttpReply answer(const HttpRequest& request) = 0;
  virtual void finished(const HttpRequest& request, const HttpOutcome& outcome) = 0;
};

/// It needs no token, and is answered even past the limit on connections.
constexpr std::string_view kHealthPath = "/healthz";

}  // namespace dimsmith
