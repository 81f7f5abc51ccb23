#pragma once

#include <memory>
#include <string>

#include "project/model.h"
#include "support/process.h"

namespace dimsmith::test {

/// Debian's PostgreSQL on a loopback port. Every setting that changes how values print or parse
/// differs from its default.
class PostgresServer {
 public:
  /// The one that tests share, without TLS. It starts on first use.
  static const PostgresServer& shared();

  /// It offers TLS if given a folder with `server.crt` and `server.key`.
  explicit PostgresServer(const fs::path& certificates = {});
  PostgresServer(const PostgresServer&) = delete;
  PostgresServer& operator=(const PostgresServer&) = delete;
  ~PostgresServer();

  /// Makes a database, and gives a connection of a user who owns it.
  Connection new_database(const std::string& name) const;
  Connection root() const;
  /// To the process that accepts connections.
  void signal(int number) const { process_->signal(number); }

 private:
  int port_ = free_port();
  ScratchFolder folder_{fs::temp_directory_path()};
  std::unique_ptr<Process> process_;
};

}  // namespace dimsmith::test
