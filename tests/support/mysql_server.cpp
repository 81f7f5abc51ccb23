#include "support/mysql_server.h"

#include <cstdlib>

#include <unistd.h>

#include "base/error.h"
#include "connectors/registry.h"

namespace dimsmith::test {
namespace {

constexpr const char* kMysqlPassword = "mysql-secret";

Strings operator+(Strings a, const Strings& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

}  // namespace

const MysqlServer& MysqlServer::mariadb() {
  static const MysqlServer server(true);
  return server;
}

const MysqlServer& MysqlServer::mysql9() {
  static const MysqlServer server(false);
  return server;
}

MysqlServer::MysqlServer(bool is_mariadb, const fs::path& certificates) {
  const std::string program =
      is_mariadb ? "/usr/sbin/mariadbd"
                 : fmt::format("{}/.cache/dimsmith/mysql/bin/mysqld", std::getenv("HOME"));
  const std::string folder = folder_.path();
  Strings common = {"--no-defaults", "--datadir=" + folder + "/data", "--tmpdir=" + folder};
  if (geteuid() == 0) common.emplace_back("--user=root");
  const Outcome installed =
      Process(is_mariadb ? Strings{"mariadb-install-db"} + common +
                               Strings{"--auth-root-authentication-method=normal", "--skip-test-db"}
                         : Strings{program} + common + Strings{"--initialize-insecure"})
          .wait();
  if (installed.exit_code != 0)
    fail("cannot set up {}: {}{}", program, installed.out, installed.err);

  const Strings listening = {fmt::format("--port={}", port_), "--bind-address=127.0.0.1",
                             "--socket=" + folder + "/socket"};
  const Strings own = is_mariadb ? Strings{"--default-time-zone=+09:00"} : Strings{"--mysqlx=0"};
  const Strings tls = certificates.empty()
                          ? Strings()
                          : Strings{"--ssl-cert=" + (certificates / "server.crt").string(),
                                    "--ssl-key=" + (certificates / "server.key").string()};
  process_ = std::make_unique<Process>(Strings{program} + common + listening + own + tls);
  wait_until(program + " to start", [&] {
    if (!process_->running()) fail("{} did not start: {}", program, process_->err());
    try {
      return open_source(root()) != nullptr;
    } catch (const Error&) {
      return false;
    }
  });
  open_source(root())->execute(fmt::format("CREATE USER etl IDENTIFIED BY '{}'", kMysqlPassword));
}

Connection MysqlServer::root() const {
  return {.name = "test", .scheme = "mysql", .host = "127.0.0.1", .port = port_, .user = "root"};
}

Connection MysqlServer::new_database(const std::string& name) const {
  const auto session = open_source(root());
  session->execute(fmt::format("CREATE DATABASE {} CHARACTER SET utf8mb4", name));
  session->execute(fmt::format("GRANT ALL ON {}.* TO etl", name));
  Connection connection = root();
  connection.user = "etl";
  connection.password = kMysqlPassword;
  connection.database = name;
  return connection;
}

}  // namespace dimsmith::test
