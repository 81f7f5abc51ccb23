#include "server/http_server.h"

#include <cerrno>
#include <thread>

#include <fcntl.h>
#include <microhttpd.h>
#include <netdb.h>
#include <unistd.h>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "base/time.h"
#include "connectors/http/client.h"

namespace dimsmith {
namespace {

constexpr unsigned kMostConnections = 256;
constexpr unsigned kIdleSeconds = 120;

int listen_on(const std::string& host, int port) {
  const std::string address = http::authority(host, port);
  const addrinfo hints{.ai_flags = AI_PASSIVE, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int code = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found)) {
    fail("cannot listen on {}: {}", address, gai_strerror(code));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owned(found, freeaddrinfo);
  const int listener = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const int on = 1;
  if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      bind(listener, found->ai_addr, found->ai_addrlen) != 0 || listen(listener, SOMAXCONN) != 0) {
    const std::string reason = std::generic_category().message(errno);
    close(listener);
    fail("cannot listen on {}: {}", address, reason);
  }
  return listener;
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

HttpRequest read_request(MHD_Connection* connection, const char* method, const char* path) {
  HttpRequest request{.method = method, .path = path, .credential = credential_of(connection)};
  const auto add = [](void* into, MHD_ValueKind, const char* name, const char* value) {
    static_cast<HttpRequest*>(into)->query[name] = value != nullptr ? value : "";
    return MHD_YES;
  };
  MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add, &request);
  return request;
}

MHD_Response* new_response(HttpReply& reply) {
  if (!reply.file) {
    return MHD_create_response_from_buffer(reply.text.size(), reply.text.data(),
                                           MHD_RESPMEM_MUST_COPY);
  }
  // The library closes its descriptor, and reads at offsets of its own.
  const int copy = fcntl(reply.file->fd(), F_DUPFD_CLOEXEC, 0);
  if (copy < 0) return nullptr;
  return MHD_create_response_from_fd64(static_cast<uint64_t>(lseek(copy, 0, SEEK_END)), copy);
}

MHD_Result send_reply(MHD_Connection* connection, HttpReply reply) {
  MHD_Response* response = new_response(reply);
  if (response == nullptr) return MHD_NO;
  for (const auto& [name, value] : reply.headers) {
    MHD_add_response_header(response, name.c_str(), value.c_str());
  }
  const MHD_Result queued = MHD_queue_response(connection, reply.status, response);
  MHD_destroy_response(response);
  return queued;
}

}  // namespace

struct HttpServer::Callbacks {
  /// Called once the headers are in, for each part of a body, and at the request's end.
  static MHD_Result on_request(void* self, MHD_Connection* connection, const char* path,
                               const char* method, const char* /*version*/, const char* /*body*/,
                               size_t* body_size, void** begun) {
    auto& server = *static_cast<HttpServer*>(self);
    if (std::exchange(*begun, self) == nullptr) {
      ++server.unfinished_;
      // An answer at this point closes the connection, which spares us a body that nobody reads.
      if (has({"GET", "HEAD"}, method)) return MHD_YES;
    }
    if (*body_size != 0) return MHD_NO;
    try {
      return send_reply(connection, server.handler_(read_request(connection, method, path)));
    } catch (const std::exception& failure) {
      log::write(log::Level::Error, fmt::format("{}: {}", show_value(path), failure.what()));
      return send_reply(connection, {500, "dimsmith serve failed; its log says why\n"});
    }
  }

  static void on_finished(void* self, MHD_Connection* /*connection*/, void** begun,
                          MHD_RequestTerminationCode /*how*/) {
    if (std::exchange(*begun, nullptr) != nullptr) --static_cast<HttpServer*>(self)->unfinished_;
  }
};

HttpServer::HttpServer(const std::string& host, int port, Handler handler)
    : handler_(std::move(handler)) {
  daemon_ =
      MHD_start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC,
                       0, nullptr, nullptr, &Callbacks::on_request, this,           //
                       MHD_OPTION_LISTEN_SOCKET, listen_on(host, port),             //
                       MHD_OPTION_NOTIFY_COMPLETED, &Callbacks::on_finished, this,  //
                       MHD_OPTION_CONNECTION_LIMIT, kMostConnections,               //
                       MHD_OPTION_CONNECTION_TIMEOUT, kIdleSeconds,                 //
                       MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1, MHD_OPTION_END);
  if (daemon_ == nullptr) fail("cannot start serving on {}", http::authority(host, port));
}

HttpServer::~HttpServer() { MHD_stop_daemon(daemon_); }

void HttpServer::drain(double seconds) {
  // Its thread may still be polling the socket, so it is shut and not closed.
  shutdown(MHD_quiesce_daemon(daemon_), SHUT_RDWR);
  for (const Stopwatch waited; unfinished_ > 0 && waited.seconds() < seconds;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

}  // namespace dimsmith
