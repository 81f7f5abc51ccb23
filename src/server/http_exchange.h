#pragma once

#include <optional>
#include <string_view>

#include "base/time.h"
#include "server/http_service.h"

struct MHD_Connection;

namespace dimsmith {

/// One request on a connection, from its headers to the end of its answer. No function throws;
/// those that return false want the connection closed.
class HttpExchange {
 public:
  HttpExchange(HttpService& service, MHD_Connection* connection, const char* method,
               const char* path);

  /// `over_limit` if the server has too many connections.
  bool take_headers(bool over_limit);
  bool take_body(std::string_view part);
  bool answer();
  void finish(bool whole);

 private:
  /// Runs a step unless one has given a reply already. Its failure becomes the reply.
  template <typename Step>
  void attempt(Step step);
  bool send();

  HttpService& service_;
  MHD_Connection* connection_;
  HttpRequest request_;
  uint64_t received_ = 0;
  std::optional<HttpReply> reply_;
  HttpOutcome outcome_;
  Stopwatch age_;
};

}  // namespace dimsmith
