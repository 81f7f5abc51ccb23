#include "connectors/http/client.h"

#include <array>
#include <memory>

#include <curl/curl.h>

#include "base/error.h"

namespace dimsmith::http {
namespace {

using Handle = std::unique_ptr<CURL, decltype(&curl_easy_cleanup)>;
using HeaderList = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

Handle new_handle() {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  Handle handle(started == CURLE_OK ? curl_easy_init() : nullptr, curl_easy_cleanup);
  if (!handle) fail("cannot start libcurl");
  return handle;
}

struct Receiver {
  CURL* curl;
  File* download;
  Response& response;
  std::exception_ptr failure;  ///< No exception may pass through libcurl.
};

size_t receive(char* bytes, size_t /*one*/, size_t count, void* into) {
  auto& [curl, download, response, failure] = *static_cast<Receiver*>(into);
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response.status);
  try {
    if (download != nullptr && response.status == 200) {
      download->write({bytes, count});
    } else {
      response.body.append(bytes, count);
    }
    return count;
  } catch (const std::exception&) {
    failure = std::current_exception();
    return 0;
  }
}

void describe_request(CURL* curl, const Request& request) {
  curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  if (request.method == "HEAD") curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
  if (request.body) {
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, curl_off_t(request.body->size()));
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body->data());
  }
  if (!request.user.empty()) {
    curl_easy_setopt(curl, CURLOPT_USERNAME, request.user.c_str());
    curl_easy_setopt(curl, CURLOPT_PASSWORD, request.password.c_str());
  }
  if (!request.ca_file.empty()) {
    curl_easy_setopt(curl, CURLOPT_CAINFO, request.ca_file.c_str());
    curl_easy_setopt(curl, CURLOPT_CAPATH, nullptr);
  }
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_PROXY, "");
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "dimsmith");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, long{request.connect_timeout_seconds});
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, long{request.timeout_seconds});
}

}  // namespace

Response send(const Request& request) {
  Response response;
  std::array<char, CURL_ERROR_SIZE> reason{};
  HeaderList headers(curl_slist_append(nullptr, "Expect:"), curl_slist_free_all);
  for (const std::string& header : request.headers) {
    curl_slist_append(headers.get(), header.c_str());
  }
  const Handle handle = new_handle();
  CURL* curl = handle.get();
  describe_request(curl, request);
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, reason.data());
  Receiver receiver{curl, request.download, response};
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &receiver);

  const CURLcode code = curl_easy_perform(curl);
  if (receiver.failure) std::rethrow_exception(receiver.failure);
  if (code == CURLE_COULDNT_CONNECT) fail("cannot connect; is the server running?");
  if (code == CURLE_OPERATION_TIMEDOUT) fail("the server did not answer in time");
  if (code != CURLE_OK) fail("{}", reason[0] != 0 ? reason.data() : curl_easy_strerror(code));

  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response.status);
  for (curl_header* header = nullptr;
       (header = curl_easy_nextheader(curl, CURLH_HEADER, -1, header)) != nullptr;) {
    response.headers[to_lower(header->name)] = header->value;
  }
  return response;
}

std::string escape(std::string_view text) {
  if (text.empty()) return {};
  const std::unique_ptr<char, decltype(&curl_free)> escaped(
      curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free);
  return escaped.get();
}

std::string authority(const std::string& host, int port) {
  return fmt::format("{}:{}", contains(host, ":") ? "[" + host + "]" : host, port);
}

}  // namespace dimsmith::http
