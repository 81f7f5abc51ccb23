#pragma once

#include <memory>
#include <string>

#include "connectors/http/client.h"
#include "support/test_project.h"

namespace dimsmith::test {

/// A project whose `serve` has a port of its own.
class ServedProject : public TestProject {
 public:
  /// Writes dimsmith.xml with a <serve> and these other elements.
  void configure(const std::string& elements, const std::string& serve_attributes = {}) const;

  /// Returns once it answers.
  void start_serve();
  Outcome stop_serve();

  /// Of the running `serve`.
  Process& process() const { return *serve_; }
  int port() const { return port_; }

  /// Publishes a SELECT's rows to the data folder alone, and gives the snapshot's file.
  fs::path put_snapshot(const std::string& dictionary, const std::string& select,
                        size_t key_columns = 1) const;

  /// With the project's token. A body makes it a POST.
  http::Response ask(const std::string& target, const Strings& headers = {},
                     std::optional<std::string> body = {}) const;
  /// `token` goes as Bearer unless it is empty.
  http::Request request(const std::string& target, const std::string& token = {}) const;
  /// The generated one.
  std::string token() const { return std::string(trim(read("published/token"))); }

 private:
  int port_ = free_port();
  std::unique_ptr<Process> serve_;
};

/// One whose `serve` runs from the start.
struct RunningServe : ServedProject {
  explicit RunningServe(const std::string& serve_attributes = {}) {
    configure("", serve_attributes);
    start_serve();
  }
};

/// A client that sends and reads only when it is told to.
class RawConnection {
 public:
  /// Connects to that loopback port, and sends `bytes`.
  explicit RawConnection(int port, std::string_view bytes = {});
  RawConnection(const RawConnection&) = delete;
  RawConnection& operator=(const RawConnection&) = delete;
  ~RawConnection();

  void send(std::string_view bytes) const;
  /// Waits for that many bytes, or for the server to close. Throws after 30 s of silence.
  std::string receive(size_t most = std::string::npos) const;

 private:
  int socket_;
};

}  // namespace dimsmith::test
