#include "server/http_server.h"

#include <array>
#include <cerrno>
#include <thread>

#include <microhttpd.h>
#include <netdb.h>
#include <unistd.h>

#include "base/error.h"
#include "connectors/http/client.h"
#include "server/http_exchange.h"

namespace dimsmith {
namespace {

constexpr unsigned kMostConnections = 256;
/// Further ones, which live just long enough to be told so.
constexpr unsigned kMostRefusedConnections = 256;
constexpr unsigned kRefusedIdleSeconds = 2;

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

}  // namespace

struct HttpServer::Callbacks {
  /// A connection within the limit gets a `mark`. One thread starts them all.
  static void on_connection(void* self, MHD_Connection* connection, void** mark,
                            MHD_ConnectionNotificationCode event) {
    auto& server = *static_cast<HttpServer*>(self);
    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
      if (*mark != nullptr) --server.connections_;
    } else if (server.connections_ < kMostConnections) {
      ++server.connections_;
      *mark = self;
    } else {
      MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, kRefusedIdleSeconds);
    }
  }

  /// Called once the headers are in, for each part of a body, and at the request's end.
  static MHD_Result on_request(void* self, MHD_Connection* connection, const char* path,
                               const char* method, const char* /*version*/, const char* body,
                               size_t* body_size, void** state) {
    auto& server = *static_cast<HttpServer*>(self);
    auto* exchange = static_cast<HttpExchange*>(*state);
    bool goes_on = false;
    if (exchange == nullptr) {
      ++server.unfinished_;
      *state = exchange = new HttpExchange(server.service_, connection, method, path);
      goes_on = exchange->take_headers(
          MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context ==
          nullptr);
    } else if (*body_size != 0) {
      goes_on = exchange->take_body({body, std::exchange(*body_size, 0)});
    } else {
      goes_on = exchange->answer();
    }
    return goes_on ? MHD_YES : MHD_NO;
  }

  static void on_finished(void* self, MHD_Connection* /*connection*/, void** state,
                          MHD_RequestTerminationCode how) {
    const std::unique_ptr<HttpExchange> exchange(
        static_cast<HttpExchange*>(std::exchange(*state, nullptr)));
    if (!exchange) return;
    exchange->finish(how == MHD_REQUEST_TERMINATED_COMPLETED_OK);
    --static_cast<HttpServer*>(self)->unfinished_;
  }
};

HttpServer::HttpServer(const Serve& settings, HttpService& service) : service_(service) {
  const bool tls = !settings.tls_cert.empty();
  unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC;
  std::string versions = "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1";
  std::array<MHD_OptionItem, 4> tls_options{};
  if (tls) {
    flags |= MHD_USE_TLS;
    certificate_ = read_file(settings.tls_cert);
    key_ = read_file(settings.tls_key);
    tls_options = {{{MHD_OPTION_HTTPS_MEM_CERT, 0, certificate_.data()},
                    {MHD_OPTION_HTTPS_MEM_KEY, 0, key_.data()},
                    {MHD_OPTION_HTTPS_PRIORITIES, 0, versions.data()},
                    {MHD_OPTION_END, 0, nullptr}}};
  }
  daemon_ = MHD_start_daemon(
      flags, 0, nullptr, nullptr, &Callbacks::on_request, this,                     //
      MHD_OPTION_LISTEN_SOCKET, listen_on(settings.host, settings.port),            //
      MHD_OPTION_NOTIFY_CONNECTION, &Callbacks::on_connection, this,                //
      MHD_OPTION_NOTIFY_COMPLETED, &Callbacks::on_finished, this,                   //
      MHD_OPTION_CONNECTION_LIMIT, kMostConnections + kMostRefusedConnections,      //
      MHD_OPTION_CONNECTION_TIMEOUT, static_cast<unsigned>(settings.idle_seconds),  //
      MHD_OPTION_ARRAY, tls_options.data(),                                         //
      MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1, MHD_OPTION_END);
  if (daemon_ != nullptr) return;
  if (tls) {
    fail("cannot start TLS: {} must be a PEM certificate, and {} its key without a passphrase",
         settings.tls_cert.string(), settings.tls_key.string());
  }
  fail("cannot start serving on {}", http::authority(settings.host, settings.port));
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
