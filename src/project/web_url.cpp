#include "project/web_url.h"

#include <curl/curl.h>

#include "base/error.h"
#include "base/text.h"

namespace dimsmith {
namespace {

std::string part_of(CURLU* url, CURLUPart which, unsigned flags = CURLU_URLDECODE) {
  char* text = nullptr;
  if (curl_url_get(url, which, &text, flags) == CURLUE_URLDECODE) return part_of(url, which, 0);
  const std::unique_ptr<char, decltype(&curl_free)> owner(text, curl_free);
  return text == nullptr ? "" : text;
}

/// The reason why `text` is no good, or nothing.
std::string move_to(CURLU* url, const std::string& text, unsigned flags) {
  const CURLUcode code = curl_url_set(url, CURLUPART_URL, text.c_str(), flags);
  if (code != CURLUE_OK) return to_lower(curl_url_strerror(code));
  return has({"http", "https"}, part_of(url, CURLUPART_SCHEME)) ? "" : "it is not http or https";
}

}  // namespace

WebUrl::WebUrl(const std::string& text) : handle_(curl_url(), curl_url_cleanup) {
  if (const std::string reason = move_to(handle_.get(), text, 0); !reason.empty()) {
    fail("bad URL: {}; write it like https://host/path?query, and percent-encode any space",
         reason);
  }
}

void WebUrl::follow(const std::string& location) {
  const std::string reason = move_to(handle_.get(), replace_all(location, " ", "%20"), 0);
  if (!reason.empty()) fail("it redirects to a bad URL: {}", reason);
}

std::string WebUrl::server() const {
  return fmt::format("{}://{}:{}", part_of(handle_.get(), CURLUPART_SCHEME),
                     to_lower(part_of(handle_.get(), CURLUPART_HOST, 0)),
                     part_of(handle_.get(), CURLUPART_PORT, CURLU_DEFAULT_PORT));
}

std::string WebUrl::user() const { return part_of(handle_.get(), CURLUPART_USER); }
std::string WebUrl::password() const { return part_of(handle_.get(), CURLUPART_PASSWORD); }
std::string WebUrl::path() const { return part_of(handle_.get(), CURLUPART_PATH); }
std::string WebUrl::query() const { return part_of(handle_.get(), CURLUPART_QUERY); }

std::string WebUrl::without_credentials() const {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> copy(curl_url_dup(handle_.get()),
                                                      curl_url_cleanup);
  curl_url_set(copy.get(), CURLUPART_USER, nullptr, 0);
  curl_url_set(copy.get(), CURLUPART_PASSWORD, nullptr, 0);
  return part_of(copy.get(), CURLUPART_URL, 0);
}

}  // namespace dimsmith
