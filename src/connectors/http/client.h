#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/files.h"
#include "base/text.h"

namespace dimsmith::http {

struct Request {
  std::string method = "GET";
  std::string url;
  Strings headers;  ///< "Name: value".
  std::optional<std::string> body;
  std::string user;  ///< Empty for no Basic credentials.
  std::string password;
  fs::path ca_file;          ///< Empty for the system's certificates.
  File* download = nullptr;  ///< If given, it gets the body of a 200 answer.
  int connect_timeout_seconds = 10;
  int timeout_seconds = 300;  ///< The longest that the server may stay silent.
};

struct Response {
  long status = 0;
  std::map<std::string, std::string> headers;  ///< By lower-case name.
  std::string body;

  std::string header(const std::string& name) const {
    return headers.contains(name) ? headers.at(name) : "";
  }
};

/// Gives the whole answer, whatever its status, or throws an Error. TLS is always verified.
/// Requests carry credentials, so they follow no redirect and use no proxy. Thread-safe.
Response send(const Request& request);

/// `text` as a part of a URL.
std::string escape(std::string_view text);
/// "host:port", with brackets around an IPv6 address.
std::string authority(const std::string& host, int port);

}  // namespace dimsmith::http
