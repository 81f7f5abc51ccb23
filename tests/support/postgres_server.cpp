#include "support/postgres_server.h"

#include <csignal>

#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "connectors/registry.h"

namespace dimsmith::test {
namespace {

constexpr const char* kPostgresPassword = "postgres-secret";
constexpr uid_t kNobody = 65534;

/// PostgreSQL refuses to run as root. A change of user clears the signal that ends a child with its
/// parent, so that is set again.
Strings command_for(const std::string& program, const Strings& arguments) {
  fs::path newest;
  for (const auto& version : fs::directory_iterator("/usr/lib/postgresql")) {
    if (fs::exists(version.path() / "bin" / program)) newest = std::max(newest, version.path());
  }
  Strings command = {"setpriv", "--pdeathsig=QUIT"};
  if (geteuid() == 0) {
    command.insert(command.end(), {fmt::format("--reuid={}", kNobody),
                                   fmt::format("--regid={}", kNobody), "--clear-groups"});
  }
  command.push_back(newest / "bin" / program);
  command.insert(command.end(), arguments.begin(), arguments.end());
  return command;
}

void give_to_server(const fs::path& path) {
  if (geteuid() == 0 && chown(path.c_str(), kNobody, kNobody) != 0) {
    fail("cannot change the owner of {}", path.string());
  }
}

}  // namespace

const PostgresServer& PostgresServer::shared() {
  static const PostgresServer server;
  return server;
}

PostgresServer::PostgresServer(const fs::path& certificates) {
  const fs::path data = folder_.path() / "data";
  give_to_server(folder_.path());
  const Outcome installed = Process(command_for("initdb", {"-D", data, "--username=postgres",
                                                           "-EUTF8", "--no-locale", "--no-sync"}))
                                .wait();
  if (installed.exit_code != 0) fail("cannot set up PostgreSQL: {}", installed.err);

  const auto put = [&](const char* name, std::string_view content) {
    write_atomically(data / name, content, 0600);
    give_to_server(data / name);
  };
  put("pg_hba.conf", "host all postgres all trust\nhost all all all scram-sha-256\n");
  put("postgresql.conf",
      fmt::format("port = {}\nssl = {}\n", port_, !certificates.empty()) +
          "listen_addresses = '127.0.0.1'\nunix_socket_directories = ''\nfsync = off\n"
          "dynamic_shared_memory_type = mmap\ndatestyle = 'German'\ntimezone = 'Asia/Tokyo'\n"
          "intervalstyle = sql_standard\nextra_float_digits = -3\nbytea_output = escape\n"
          "standard_conforming_strings = off\nclient_encoding = LATIN1\n");
  for (const char* name : {"server.crt", "server.key"}) {
    if (!certificates.empty()) put(name, read_file(certificates / name));
  }

  process_ = std::make_unique<Process>(command_for("postgres", {"-D", data}));
  wait_until("PostgreSQL to start", [&] {
    if (!process_->running()) fail("PostgreSQL did not start: {}", process_->err());
    return contains(process_->err(), "ready to accept connections");
  });
  open_source(root())->execute(fmt::format("CREATE USER etl PASSWORD '{}'", kPostgresPassword));
}

/// Unlike SIGKILL, this lets it free its shared memory.
PostgresServer::~PostgresServer() {
  process_->signal(SIGQUIT);
  siginfo_t ended{};
  waitid(P_PID, process_->pid(), &ended, WEXITED | WNOWAIT);
}

Connection PostgresServer::root() const {
  return {.name = "test",
          .scheme = "postgresql",
          .host = "127.0.0.1",
          .port = port_,
          .user = "postgres",
          .database = "postgres"};
}

Connection PostgresServer::new_database(const std::string& name) const {
  open_source(root())->execute(fmt::format("CREATE DATABASE {} OWNER etl", name));
  Connection connection = root();
  connection.user = "etl";
  connection.password = kPostgresPassword;
  connection.database = name;
  return connection;
}

}  // namespace dimsmith::test
