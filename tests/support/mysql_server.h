#pragma once

#include <memory>
#include <string>

#include "project/model.h"
#include "support/process.h"

namespace dimsmith::test {

/// A real server on a loopback port, which tests share. Both start on first use.
class MysqlServer {
 public:
  /// Debian's MariaDB, with a time zone that is not UTC.
  static const MysqlServer& mariadb();
  /// conda-forge's MySQL, with its default settings.
  static const MysqlServer& mysql9();

  /// One of its own. It offers TLS with `server.crt` and `server.key`, if given their folder.
  explicit MysqlServer(bool is_mariadb, const fs::path& certificates = {});

  /// Makes a database, and gives a connection of a user who owns it.
  Connection new_database(const std::string& name) const;
  Connection root() const;

 private:
  int port_ = free_port();
  ScratchFolder folder_{fs::temp_directory_path()};
  std::unique_ptr<Process> process_;
};

}  // namespace dimsmith::test
