#pragma once

#include <memory>
#include <string>

struct Curl_URL;

namespace dimsmith {

/// An http or https URL. No Error shows any part of it.
class WebUrl {
 public:
  explicit WebUrl(const std::string& text);

  /// Moves to where a redirect's `location` leads.
  void follow(const std::string& location);

  /// "https://host:443".
  std::string server() const;
  /// These four are without percent-encoding.
  std::string user() const;
  std::string password() const;
  std::string path() const;
  std::string query() const;
  std::string without_credentials() const;

 private:
  std::unique_ptr<Curl_URL, void (*)(Curl_URL*)> handle_;
};

}  // namespace dimsmith
