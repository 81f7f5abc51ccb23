#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "support/clickhouse_server.h"
#include "support/mysql_server.h"
#include "support/postgres_server.h"
#include "support/test_database.h"
#include "support/test_project.h"

namespace dimsmith::test {
namespace {

/// `ca.crt`, a `server.crt` that it signed for 127.0.0.1 alone, and an unrelated `other.crt`.
class Certificates {
 public:
  Certificates() {
    make("ca", {});
    make("other", {});
    make("server", {"-CA", file("ca.crt"), "-CAkey", file("ca.key"), "-addext",
                    "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"});
  }

  const fs::path& folder() const { return folder_.path(); }
  std::string file(const std::string& name) const { return folder() / name; }

 private:
  void make(const std::string& name, Strings arguments) const {
    arguments.insert(arguments.begin(), {"openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes",
                                         "-days", "2", "-subj", "/CN=" + name, "-keyout",
                                         file(name + ".key"), "-out", file(name + ".crt")});
    const Outcome made = Process(arguments).wait();
    INFO(made.err);
    REQUIRE(made.exit_code == 0);
  }

  ScratchFolder folder_{fs::temp_directory_path()};
};

const Certificates& certificates() {
  static const Certificates made;
  return made;
}

std::string trusting(const std::string& name) {
  return fmt::format(R"(tls="true" ca-file="{}")", certificates().file(name));
}

/// Loads a dimension from a query that gives a row only over an encrypted connection.
class TlsProject : public TestProject {
 public:
  explicit TlsProject(const std::string& query) {
    write("transforms/t.xml",
          fmt::format(R"(<transform><source name="s" connection="db" query="{}"/>
                         <dimension connection="db" table="d" key="id"/></transform>)",
                      query));
  }

  Outcome load(const Connection& connection, const std::string& attributes) const {
    write("dimsmith.xml",
          "<project>" + TestDatabase::xml(connection, "db", attributes) + "</project>");
    return run({"load", "--json"});
  }

  void check_encrypted(const Connection& connection, const std::string& attributes) const {
    const Outcome outcome = load(connection, attributes);
    INFO(outcome.err);
    CHECK(outcome.exit_code == 0);
    CHECK_THAT(replace_all(outcome.out, " ", ""), Catch::Contains(R"("read":1)"));
  }

  void check_refused(const Connection& connection, const std::string& attributes,
                     const std::string& reason) const {
    const Outcome outcome = load(connection, attributes);
    INFO(attributes << " to " << connection.host);
    CHECK(outcome.exit_code == 1);
    CHECK_THAT(outcome.err, Catch::Contains("connection 'db'") && Catch::Contains(reason));
    CHECK_THAT(outcome.err, !Catch::Contains(connection.password));
  }
};

template <typename Server>
void check_verification(TlsProject& project, const Server& server) {
  const Connection connection = server.new_database("secure");
  project.check_encrypted(connection, trusting("ca.crt"));
  project.check_refused(connection, trusting("other.crt"), "certificate");
  project.check_refused(connection, trusting("missing.crt"), "missing.crt");
  Connection misnamed = connection;
  misnamed.host = "localhost";
  project.check_refused(misnamed, trusting("ca.crt"), "certificate");

  project.check_refused(connection, R"(tls="true")", "certificate");
  project.environment["SSL_CERT_FILE"] = certificates().file("ca.crt");
  project.check_encrypted(connection, R"(tls="true")");
  project.check_refused(connection, trusting("other.crt"), "certificate");
}

std::string mysql_query(const std::string& schema) {
  return fmt::format(
      "SELECT 1 AS id FROM {}.session_status WHERE variable_name = 'Ssl_cipher' "
      "AND variable_value != ''",
      schema);
}

}  // namespace

TEST_CASE("TLS to PostgreSQL is verified", "[tls]") {
  TlsProject project("SELECT 1 AS id FROM pg_stat_ssl WHERE pid = pg_backend_pid() AND ssl");
  project.environment["PGSSLMODE"] = "disable";
  check_verification(project, PostgresServer(certificates().folder()));
  project.check_refused(TestDatabase(System::Postgres).connection(), trusting("ca.crt"), "SSL");
}

TEST_CASE("TLS to MariaDB is verified", "[tls]") {
  TlsProject project(mysql_query("information_schema"));
  check_verification(project, MysqlServer(true, certificates().folder()));
  project.check_refused(TestDatabase(System::MariaDb).connection(), trusting("ca.crt"), "SSL");
}

TEST_CASE("HTTPS to ClickHouse is verified", "[tls][on]") {
  const TestProject project;
  Connection secure = ClickHouseServer::recent().connection();
  const int plain_port = std::exchange(secure.port, free_port());
  project.write("nginx.conf",
                fmt::format(R"(daemon off; master_process off; pid nginx.pid; events {{}}
    http {{
      access_log off; client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
      uwsgi_temp_path tmp; scgi_temp_path tmp;
      server {{
        listen 127.0.0.1:{} ssl; ssl_certificate {}; ssl_certificate_key {};
        location / {{ proxy_pass http://127.0.0.1:{}; proxy_buffering off; }}
      }}
    }})",
                            secure.port, certificates().file("server.crt"),
                            certificates().file("server.key"), plain_port));
  const Process nginx(
      {"/usr/sbin/nginx", "-p", project.path(), "-c", "nginx.conf", "-e", "stderr"});
  wait_until("nginx to start", [&] { return fs::exists(project.path("nginx.pid")); });

  const std::string ca = certificates().file("ca.crt");
  project.succeed({"ping", "--on", url_of(secure), "--tls", "--ca-file", ca});
  CHECK_THAT(project.fail_with(2, {"ping", "--on", url_of(secure), "--ca-file", ca}),
             Catch::Contains("needs --tls"));
  project.write("dimsmith.xml",
                "<project>" + TestDatabase::xml(secure, "ch", trusting("ca.crt")) + "</project>");
  CHECK(project.succeed({"export", "--on", "ch", "SELECT 1 AS a", "-"}) == "\"a\"\n1\n");
  // This proxy speaks HTTP/1.0 to the server, so it passes a broken answer on as a whole one.
  CHECK_THAT(project.fail_with(1, {"export", "--on", "ch",
                                   "SELECT number, throwIf(number = 900000) FROM system.numbers",
                                   project.path("a.csv")}),
             Catch::Contains("throwIf"));

  secure.scheme = "clickhouses";
  project.succeed({"ping", "--on", url_of(secure), "--ca-file", ca});
  CHECK_THAT(project.fail_with(1, {"ping", "--on", url_of(secure)}),
             Catch::Contains("certificate"));
  CHECK_THAT(project.fail_with(1, {"ping", "--on", url_of(secure), "--ca-file",
                                   certificates().file("other.crt")}),
             Catch::Contains("certificate"));
  secure.host = "localhost";
  CHECK_THAT(project.fail_with(1, {"ping", "--on", url_of(secure), "--ca-file", ca}),
             Catch::Contains("certificate"));
}

TEST_CASE("TLS to MySQL is verified", "[mysql9]") {
  TlsProject project(mysql_query("performance_schema"));
  check_verification(project, MysqlServer(false, certificates().folder()));
}

TEST_CASE("an https URL's server is verified", "[tls][url]") {
  const TestProject project;
  const std::string address = fmt::format("127.0.0.1:{}", free_port());
  project.write("a.csv", "HTTP/1.0 200 OK\r\nContent-Length: 5\r\n\r\nid\n1\n");
  project.write("moved.csv", "HTTP/1.0 302 Found\r\nContent-Length: 0\r\nLocation: http://" +
                                 address + "/a.csv\r\n\r\n");
  const Process server({"env", "-C", project.path(), "openssl", "s_server", "-HTTP", "-accept",
                        address, "-cert", certificates().file("server.crt"), "-key",
                        certificates().file("server.key")});
  const auto load = [&](const std::string& url, const std::string& trusted) {
    project.write(
        "transforms/t.xml",
        fmt::format("<transform><source name='s' url='https://{}' {}/></transform>", url,
                    trusted.empty() ? "" : "ca-file='" + certificates().file(trusted) + "'"));
    return project.run({"load"});
  };
  wait_until("the download", [&] { return load(address + "/a.csv", "ca.crt").exit_code == 0; });
  CHECK_THAT(load(address + "/a.csv", "").err, Catch::Contains("certificate"));
  CHECK_THAT(load(address + "/a.csv", "other.crt").err, Catch::Contains("certificate"));
  CHECK_THAT(load(replace_all(address, "127.0.0.1", "localhost") + "/a.csv", "ca.crt").err,
             Catch::Contains("certificate"));
  CHECK_THAT(load(address + "/moved.csv", "ca.crt").err, Catch::Contains("which has no TLS"));
}

}  // namespace dimsmith::test
