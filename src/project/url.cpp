#include "project/url.h"

#include <memory>

#include <curl/curl.h>

#include "base/error.h"
#include "base/secrets.h"

namespace dimsmith {
namespace {

std::string take(char* text) {
  const std::unique_ptr<char, decltype(&curl_free)> owner(text, curl_free);
  return text == nullptr ? "" : text;
}

[[noreturn]] void refuse(std::string_view reason) {
  fail(
      "bad URL: {}; write it like scheme://user:password@host:port/path, and percent-encode any "
      "@ / ? # % or space in the password",
      reason);
}

}  // namespace

Url parse_url(const std::string& text) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> handle(curl_url(), curl_url_cleanup);
  const CURLUcode code = curl_url_set(handle.get(), CURLUPART_URL, text.c_str(),
                                      CURLU_NON_SUPPORT_SCHEME | CURLU_PATH_AS_IS);
  if (code != CURLUE_OK) refuse(to_lower(curl_url_strerror(code)));
  const auto part = [&](CURLUPart which, unsigned flags = CURLU_URLDECODE) {
    char* value = nullptr;
    if (curl_url_get(handle.get(), which, &value, flags) == CURLUE_URLDECODE) {
      refuse("it holds a control character");
    }
    return take(value);
  };
  if (text.find_first_of("?#") != std::string::npos) refuse("it takes no ? or #");
  // What looks like a host and a path may be the halves of a password.
  if (contains(part(CURLUPART_PATH, 0), "@")) refuse("there is an @ after the host");

  Url url{part(CURLUPART_SCHEME), part(CURLUPART_USER), part(CURLUPART_PASSWORD),
          part(CURLUPART_HOST, 0)};
  register_secret(url.password);
  register_secret(part(CURLUPART_PASSWORD, 0));
  if (url.host.starts_with('[')) url.host = url.host.substr(1, url.host.size() - 2);
  if (const std::string zone = part(CURLUPART_ZONEID); !zone.empty()) url.host += "%" + zone;
  if (part(CURLUPART_PORT) == "0") refuse("the port is 0");
  url.port = parse_number<int>(part(CURLUPART_PORT)).value_or(0);
  url.path = part(CURLUPART_PATH).erase(0, 1);
  return url;
}

std::string assemble_url(const std::vector<SqlText::Piece>& pieces) {
  size_t host_piece = 0;
  for (size_t i = 0; i < pieces.size(); ++i) {
    if (!pieces[i].is_value && contains(pieces[i].text, "@")) host_piece = i;
  }
  std::string url;
  for (size_t i = 0; i < pieces.size(); ++i) {
    const size_t scheme = url.find("://");
    const bool in_password = pieces[i].is_value && i < host_piece && scheme != std::string::npos &&
                             url.find(':', scheme + 1) != std::string::npos;
    const bool is_encoded = in_password || (pieces[i].is_value && contains(url, "?"));
    url += is_encoded ? take(curl_easy_escape(nullptr, pieces[i].text.c_str(), 0)) : pieces[i].text;
  }
  return url;
}

}  // namespace dimsmith
