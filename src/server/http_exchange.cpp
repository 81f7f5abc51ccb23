#include "server/http_exchange.h"

#include <array>

#include <fcntl.h>
#include <microhttpd.h>
#include <netdb.h>

#include "base/log.h"
#include "base/text.h"
#include "server/access_log.h"

namespace dimsmith {
namespace {

constexpr uint64_t kMostBodyMebibytes = 64;
constexpr uint64_t kMostBodyBytes = kMostBodyMebibytes << 20U;

void require_within_limit(uint64_t body_bytes) {
  if (body_bytes <= kMostBodyBytes) return;
  throw HttpRefusal{413, fmt::format("a body may have at most {} MiB", kMostBodyMebibytes)};
}

std::string credential_of(MHD_Connection* connection) {
  constexpr std::string_view kBearer = "bearer ";
  const char* header = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Authorization");
  if (header == nullptr) return {};
  if (to_lower(header).starts_with(kBearer)) return std::string(trim(header + kBearer.size()));
  char* password = nullptr;
  MHD_free(MHD_basic_auth_get_username_password(connection, &password));
  const std::unique_ptr<char, decltype(&MHD_free)> owned(password, MHD_free);
  return password != nullptr ? password : "";
}

std::string peer_of(MHD_Connection* connection) {
  const sockaddr* address =
      MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
  std::array<char, NI_MAXHOST> host{};
  getnameinfo(address, sizeof(sockaddr_storage), host.data(), host.size(), nullptr, 0,
              NI_NUMERICHOST);
  return host.data();
}

MHD_Result add_value(void* into, MHD_ValueKind kind, const char* name, const char* value) {
  auto& request = *static_cast<HttpRequest*>(into);
  if (value == nullptr) value = "";
  if (kind == MHD_GET_ARGUMENT_KIND) {
    request.query[name] = value;
  } else {
    std::string& list = request.headers[to_lower(name)];
    list.append(list.empty() ? "" : ",").append(value);
  }
  return MHD_YES;
}

MHD_Response* new_response(HttpReply& reply, uint64_t bytes) {
  if (!reply.file) {
    return MHD_create_response_from_buffer(bytes, reply.text.data(), MHD_RESPMEM_MUST_COPY);
  }
  // The library closes its descriptor, and reads at offsets of its own.
  const int copy = fcntl(reply.file->fd(), F_DUPFD_CLOEXEC, 0);
  return copy < 0 ? nullptr : MHD_create_response_from_fd64(bytes, copy);
}

}  // namespace

HttpExchange::HttpExchange(HttpService& service, MHD_Connection* connection, const char* method,
                           const char* path)
    : service_(service),
      connection_(connection),
      request_{.peer = peer_of(connection),
               .method = method,
               .path = path,
               .credential = credential_of(connection)} {
  MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_value, &request_);
  MHD_get_connection_values(connection, MHD_HEADER_KIND, add_value, &request_);
}

template <typename Step>
void HttpExchange::attempt(Step step) {
  if (reply_) return;
  try {
    step();
  } catch (const HttpRefusal& refusal) {
    reply_ = {refusal.status, refusal.reason + "\n"};
    reply_->headers.insert(refusal.headers.begin(), refusal.headers.end());
  } catch (const std::exception& failure) {
    log_failure(request_, failure.what());
    reply_ = {500, "dimsmith serve failed; its log says why\n"};
  }
}

bool HttpExchange::take_headers(bool over_limit) {
  attempt([&] {
    if (over_limit && request_.path != kHealthPath) {
      throw HttpRefusal{429, "there are too many connections", {{"Retry-After", "1"}}};
    }
    service_.admit(request_);
    require_within_limit(parse_number<uint64_t>(request_.header("content-length")).value_or(0));
  });
  // An answer at this point closes the connection, which spares us a body that nobody reads.
  if (over_limit && !reply_) return answer();
  return !reply_ || send();
}

bool HttpExchange::take_body(std::string_view part) {
  received_ += part.size();
  attempt([&] {
    require_within_limit(received_);
    if (request_.method != "POST") throw HttpRefusal{400, "only POST takes a body"};
    if (!request_.body) request_.body = std::make_shared<File>(File::temporary());
    request_.body->write(part);
  });
  // The library cannot answer in the middle of a body, so a refused one is skipped, up to a point.
  return received_ <= 2 * kMostBodyBytes;
}

bool HttpExchange::answer() {
  attempt([&] { reply_ = service_.answer(request_); });
  request_.body.reset();
  return send();
}

bool HttpExchange::send() {
  HttpReply reply = std::move(*reply_);
  const uint64_t bytes = reply.file ? reply.file->size() : reply.text.size();
  MHD_Response* response = new_response(reply, bytes);
  if (response == nullptr) return false;
  for (const auto& [name, value] : reply.headers) {
    MHD_add_response_header(response, name.c_str(), value.c_str());
  }
  outcome_.status = reply.status;
  outcome_.bytes = request_.method == "HEAD" || reply.status == 304 ? 0 : bytes;
  const MHD_Result queued = MHD_queue_response(connection_, reply.status, response);
  MHD_destroy_response(response);
  return queued == MHD_YES;
}

void HttpExchange::finish(bool whole) {
  outcome_.whole = whole;
  outcome_.seconds = age_.seconds();
  service_.finished(request_, outcome_);
}

}  // namespace dimsmith
