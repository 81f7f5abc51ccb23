#include "cli/connection_options.h"

#include <cstdlib>

#include "base/error.h"
#include "base/secrets.h"
#include "project/file_options.h"
#include "project/url.h"

namespace dimsmith::cli {
namespace {

void forbid(const Invocation& invocation, const Strings& options, std::string_view reason) {
  for (const std::string& option : options) {
    if (invocation.has(option)) fail("--{} {}", option, reason);
  }
}

void add_password(const Invocation& invocation, Connection& connection) {
  if (!connection.password.empty()) {
    forbid(invocation, {"password-file"}, "cannot go with a password in the URL");
  } else if (const auto file = invocation.value("password-file")) {
    connection.password = read_password_file(fs::current_path(), fs::absolute(*file));
  } else if (const char* password = std::getenv(kPasswordVariable)) {
    connection.password = password;
    register_secret(password);
  }
}

Connection from_url(const Invocation& invocation, const std::string& option) {
  const std::string url = invocation.value(option).value_or("");
  Connection connection = with_context("--" + option, [&] {
    return connection_from_url(url, invocation.folder(), invocation.has("tls"));
  });
  connection.name = connection.scheme;
  connection.origin = "--" + option;
  if (connection.host.empty())
    forbid(invocation, {"tls", "ca-file"}, "does not apply to " + connection.scheme);
  if (!connection.tls) forbid(invocation, {"ca-file"}, "needs --tls");
  if (connection.scheme != "postgresql")
    forbid(invocation, {"schema"}, "applies only to PostgreSQL");
  if (connection.scheme == "sqlite") {
    forbid(invocation, {"password-file"}, "does not apply to sqlite");
  } else {
    add_password(invocation, connection);
  }
  connection.ca_file = invocation.value("ca-file").value_or("");
  connection.schema = invocation.value("schema").value_or("");
  if (const auto name = invocation.value("database-timezone")) {
    connection.zone = zone_named(*name);
  }
  return connection;
}

Connection choose(Invocation& invocation) {
  const std::string on = invocation.value("on").value_or("");
  if (on.empty()) fail("give --on, with the name of a connection or a URL");
  // What may be a mistyped URL must not be shown as an unknown name.
  const bool is_url = on.find_first_of(":@=") != std::string::npos;
  if (!is_url) {
    forbid(invocation, {"password-file", "tls", "ca-file", "schema", "database-timezone"},
           "goes only with a URL; a named connection has its attributes in dimsmith.xml");
  }
  Connection connection = is_url ? from_url(invocation, "on") : invocation.project().connection(on);
  if (const auto timeout = invocation.value("timeout")) {
    const std::optional<Micros> time = parse_duration(*timeout);
    if (!time || *time > 7 * kDay)
      fail("--timeout must be a time from 1s to 168h, such as 30s or 5m");
    connection.timeout_seconds = static_cast<int>(*time / kSecond);
    connection.connect_timeout_seconds =
        std::min(connection.connect_timeout_seconds, connection.timeout_seconds);
  }
  return connection;
}

}  // namespace

std::vector<Option> with_url_options(std::vector<Option> options) {
  options.insert(
      options.end(),
      {
          {"password-file", "FILE", "holds a URL's password (default: $DIMSMITH_PASSWORD)"},
          {"tls", "", "encrypts a URL's connection, and verifies the server"},
          {"ca-file", "FILE", "the certificates to trust for a URL (default: the system's)"},
          {"schema", "NAME", "a PostgreSQL URL's schema"},
          {"database-timezone", "ZONE",
           "the zone of a URL's date-times without one (default: UTC)"},
      });
  return options;
}

std::vector<Option> with_connection_options(const std::vector<Option>& others) {
  std::vector<Option> options = with_url_options({{"on", "CONN", "a connection's name, or a URL"}});
  options.push_back(
      {"timeout", "TIME", "the longest that the server may stay silent (default: 5m)"});
  options.insert(options.end(), others.begin(), others.end());
  return options;
}

Connection connection_at_url(const Invocation& invocation, const std::string& option) {
  try {
    return from_url(invocation, option);
  } catch (const Error& error) {
    fail_usage("{}", error.what());
  }
}

Connection chosen_connection(Invocation& invocation) {
  try {
    return choose(invocation);
  } catch (const Error& error) {
    fail_usage("{}", error.what());
  }
}

}  // namespace dimsmith::cli
