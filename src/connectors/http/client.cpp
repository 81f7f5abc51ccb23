#include "connectors/http/client.h"

#include <array>
#include <memory>

#include <curl/curl.h>

#include "base/error.h"
#include "base/time.h"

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
  curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, 256L << 10U);
  curl_easy_setopt(curl, CURLOPT_UPLOAD_BUFFERSIZE, 512L << 10U);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, long{request.connect_timeout_seconds});
  curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
  if (request.is_being_worked_on) return;
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, long{request.timeout_seconds});
}

}  // namespace

struct Exchange::State {
  Request request;
  HeaderList headers{curl_slist_append(nullptr, "Expect:"), curl_slist_free_all};
  std::array<char, CURL_ERROR_SIZE> reason{};
  std::string arrived;
  std::string given;
  std::function<void(std::string_view)> take;
  std::exception_ptr take_failure;
  std::optional<CURLcode> outcome;
  bool has_whole_head = false;
  Handle handle = new_handle();
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi{curl_multi_init(),
                                                              curl_multi_cleanup};

  static size_t receive(char* bytes, size_t /*one*/, size_t count, void* self) {
    constexpr size_t kPieceBytes = size_t{256} << 10U;
    State& state = *static_cast<State*>(self);
    try {
      state.arrived.append(bytes, count);
      if (!state.take || state.arrived.size() < kPieceBytes) return count;
      state.take(state.arrived);
      state.arrived.clear();
      return count;
    } catch (...) {
      state.take_failure = std::current_exception();
      return 0;
    }
  }

  static size_t receive_header(char* bytes, size_t /*one*/, size_t count, void* self) {
    const std::string_view line(bytes, count);
    if (line.ends_with('\n') && trim(line).empty())
      static_cast<State*>(self)->has_whole_head = true;
    return count;
  }

  bool has_news() const { return !arrived.empty() || outcome; }

  void await_news(int milliseconds) {
    int count = 0;
    if (curl_multi_poll(multi.get(), nullptr, 0, milliseconds, nullptr) != CURLM_OK ||
        curl_multi_perform(multi.get(), &count) != CURLM_OK) {
      fail("libcurl failed");
    }
    if (take_failure) std::rethrow_exception(take_failure);
    if (const CURLMsg* done = curl_multi_info_read(multi.get(), &count))
      outcome = done->data.result;
  }

  curl_off_t bytes_moved() const {
    curl_off_t up = 0;
    curl_off_t down = 0;
    curl_easy_getinfo(handle.get(), CURLINFO_SIZE_UPLOAD_T, &up);
    curl_easy_getinfo(handle.get(), CURLINFO_SIZE_DOWNLOAD_T, &down);
    return up + down;
  }

  /// Waits for as long as the server may stay silent, and says whether it did.
  bool stays_silent() {
    const curl_off_t before = bytes_moved();
    for (const Stopwatch waited; !has_news() && waited.seconds() < request.timeout_seconds;)
      await_news(1000);
    return !has_news() && bytes_moved() == before;
  }

  /// Throws if no more will come because something broke.
  void require_news() {
    while (!has_news()) {
      if (!stays_silent() || !request.is_being_worked_on || request.is_being_worked_on()) continue;
      // The work may have ended just now.
      if (stays_silent()) outcome = CURLE_OPERATION_TIMEDOUT;
    }
    // libcurl takes a connection that closes among the headers for an answer without a body.
    if (outcome == CURLE_OK && !has_whole_head) fail("the answer broke off in its headers");
    if (!arrived.empty() || outcome == CURLE_OK) return;
    if (outcome == CURLE_COULDNT_CONNECT) fail("cannot connect; is the server running?");
    if (outcome == CURLE_OPERATION_TIMEDOUT) fail("the server did not answer in time");
    fail("{}", reason[0] != 0 ? reason.data() : curl_easy_strerror(outcome.value_or(CURLE_OK)));
  }
};

Exchange::Exchange(Request request) : state_(new State{std::move(request)}) {
  for (const std::string& header : state_->request.headers) {
    curl_slist_append(state_->headers.get(), header.c_str());
  }
  CURL* curl = state_->handle.get();
  describe_request(curl, state_->request);
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, state_->headers.get());
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, state_->reason.data());
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, State::receive);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, state_.get());
  curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, State::receive_header);
  curl_easy_setopt(curl, CURLOPT_HEADERDATA, state_.get());
  curl_multi_add_handle(state_->multi.get(), curl);
}

Exchange::~Exchange() { curl_multi_remove_handle(state_->multi.get(), state_->handle.get()); }

bool Exchange::wait_for_answer(int milliseconds) {
  for (const Stopwatch waited; !state_->has_news() && waited.seconds() * 1000 < milliseconds;) {
    state_->await_news(milliseconds);
  }
  return state_->has_news();
}

Response Exchange::head() {
  state_->require_news();
  Response response;
  CURL* curl = state_->handle.get();
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response.status);
  for (curl_header* header = nullptr;
       (header = curl_easy_nextheader(curl, CURLH_HEADER, -1, header)) != nullptr;) {
    response.headers[to_lower(header->name)] = header->value;
  }
  return response;
}

std::string_view Exchange::next() {
  state_->require_news();
  state_->given.clear();
  std::swap(state_->given, state_->arrived);
  return state_->given;
}

void Exchange::pass_rest_to(const std::function<void(std::string_view)>& take) {
  state_->take = take;
  for (std::string_view piece; !(piece = next()).empty();) take(piece);
}

Response Exchange::rest() {
  Response response = head();
  for (std::string_view piece; !(piece = next()).empty();) response.body += piece;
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
