#pragma once

#include <functional>
#include <map>
#include <memory>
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
  fs::path ca_file;  ///< Empty for the system's certificates.
  int connect_timeout_seconds = 10;
  int timeout_seconds = 300;  ///< The longest that the server may stay silent.
  /// If set, it is asked after each such silence whether to wait for as long again.
  std::function<bool()> is_being_worked_on;
};

struct Response {
  long status = 0;
  std::map<std::string, std::string> headers;  ///< By lower-case name.
  std::string body;

  std::string header(const std::string& name) const {
    return headers.contains(name) ? headers.at(name) : "";
  }
};

/// A request whose answer is read piece by piece, whatever its status. TLS is always verified.
/// Requests carry credentials, so they follow no redirect and use no proxy. It makes progress only
/// inside its calls, and destroying it hangs up.
class Exchange {
 public:
  explicit Exchange(Request request);
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange();

  /// Works for up to that long, and says whether the answer has begun or failed.
  bool wait_for_answer(int milliseconds);
  /// The status and the headers, with an empty body.
  Response head();
  /// The next piece of the body, which lasts until the next call. It is empty only once the whole
  /// answer has come; a broken one throws, after all that did come.
  std::string_view next();
  /// Gives what is left of the body to `take`, in pieces that stay in the processor's cache, which
  /// those of next() may not. What `take` throws ends the exchange, and passes.
  void pass_rest_to(const std::function<void(std::string_view)>& take);
  /// The head, and what is left of the body.
  Response rest();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

inline Response send(Request request) { return Exchange(std::move(request)).rest(); }

/// `text` as a part of a URL.
std::string escape(std::string_view text);
/// "host:port", with brackets around an IPv6 address.
std::string authority(const std::string& host, int port);

}  // namespace dimsmith::http
