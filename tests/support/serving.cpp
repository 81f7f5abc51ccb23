#include "support/serving.h"

#include <csignal>

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/error.h"
#include "snapshot/store.h"
#include "support/engine.h"

namespace dimsmith::test {

void ServedProject::configure(const std::string& elements,
                              const std::string& serve_attributes) const {
  write("dimsmith.xml", fmt::format(R"(<project><serve listen="127.0.0.1:{}" {}/>{}</project>)",
                                    port_, serve_attributes, elements));
}

void ServedProject::start_serve() {
  serve_ = start({"serve"});
  wait_until("serve to start", [&] {
    if (!serve_->running()) fail("serve did not start: {}", serve_->err());
    return contains(serve_->err(), "serving");
  });
}

Outcome ServedProject::stop_serve() {
  serve_->signal(SIGTERM);
  return serve_->wait();
}

http::Request ServedProject::request(const std::string& target, const std::string& token) const {
  return {.url = fmt::format("http://127.0.0.1:{}{}", port_, target),
          .headers = token.empty() ? Strings() : Strings{"Authorization: Bearer " + token}};
}

http::Response ServedProject::ask(const std::string& target, const Strings& headers,
                                  std::optional<std::string> body) const {
  http::Request asked = request(target, token());
  asked.headers.insert(asked.headers.end(), headers.begin(), headers.end());
  if (body) asked.method = "POST";
  asked.body = std::move(body);
  return http::send(asked);
}

fs::path ServedProject::put_snapshot(const std::string& dictionary, const std::string& select,
                                     size_t key_columns) const {
  static const auto engine = new_engine().release();
  SnapshotWriter writer(SnapshotStore(path("published")), dictionary);
  Snapshot snapshot =
      writer.put(random_hex(8), engine->describe(select),
                 [&](const fs::path& file) { return engine->write_file(select, "Native", file); });
  snapshot.key_columns = key_columns;
  writer.activate(
      {.editions = {{"1", {.definition = "{}", .snapshot = snapshot}}}, .current = "1"});
  return path("published/dictionaries") / dictionary / snapshot.file;
}

RawConnection::RawConnection(int port, std::string_view bytes)
    : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const timeval patience{.tv_sec = 30};
  setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  const sockaddr_in address{.sin_family = AF_INET,
                            .sin_port = htons(static_cast<uint16_t>(port)),
                            .sin_addr = {htonl(INADDR_LOOPBACK)}};
  if (connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    close(socket_);
    fail("cannot connect to port {}", port);
  }
  send(bytes);
}

RawConnection::~RawConnection() { close(socket_); }

void RawConnection::send(std::string_view bytes) const {
  if (::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL) != std::ssize(bytes)) {
    fail("the server closed the connection");
  }
}

std::string RawConnection::receive(size_t most) const {
  std::string bytes;
  for (std::string part(size_t{1} << 16U, '\0'); bytes.size() < most;) {
    const ssize_t count = recv(socket_, part.data(), std::min(part.size(), most - bytes.size()), 0);
    if (count < 0 && errno == EAGAIN) fail("the server neither answered nor closed");
    if (count <= 0) break;
    bytes.append(part, 0, static_cast<size_t>(count));
  }
  return bytes;
}

}  // namespace dimsmith::test
