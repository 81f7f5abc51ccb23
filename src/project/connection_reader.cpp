#include "base/secrets.h"
#include "data/schema.h"
#include "project/attributes.h"
#include "project/definitions.h"
#include "project/kafka_reader.h"
#include "project/odbc_url.h"
#include "project/project_file.h"
#include "project/url.h"

namespace dimsmith {
namespace {

struct Scheme {
  std::string name;
  int port = 0;
  int tls_port = 0;
  std::string tls_form_of;
};

const std::vector<Scheme> kSchemes = {
    {"mysql", 3306, 3306},
    {"postgresql", 5432, 5432},
    {"sqlite"},
    {"odbc"},
    {"kafka"},
    {"clickhouse", 8123, 8443},
    {"clickhouses", 8443, 8443, "clickhouse"},
};

const Scheme& scheme_of(std::string_view url) {
  const size_t colon = url.find(':');
  if (const Scheme* scheme = find_named(kSchemes, url.substr(0, colon));
      scheme != nullptr && colon != std::string_view::npos) {
    return *scheme;
  }
  fail("the URL must start with a known scheme{}",
       suggest(url.substr(0, colon), names_of(kSchemes)));
}

const Scheme& store_url(const std::string& text, const fs::path& folder, Connection& connection) {
  const Scheme& scheme = scheme_of(text);
  connection.scheme = scheme.tls_form_of.empty() ? scheme.name : scheme.tls_form_of;
  connection.tls = !scheme.tls_form_of.empty();
  if (scheme.name == "sqlite") {
    std::string file = text.substr(text.find(':') + 1);
    if (file.starts_with("//")) file.erase(0, 2);
    if (file.empty()) fail("the URL names no file; write it like sqlite:warehouse.db");
    connection.database = (folder / file).lexically_normal();
    return scheme;
  }
  if (scheme.name == "odbc") {
    store_odbc_url(text, connection);
    return scheme;
  }
  if (scheme.name == "kafka") {
    store_kafka_url(text, connection);
    return scheme;
  }
  const Url url = parse_url(text);
  connection.host = url.host;
  connection.port = url.port;
  connection.user = url.user;
  connection.password = url.password;
  connection.database = url.path;
  if (connection.database.ends_with('/')) connection.database.pop_back();
  return scheme;
}

std::string read_password(const Element& element, const fs::path& path) {
  try {
    return read_password_file(element.folder(), path);
  } catch (const Error& problem) {
    element.variables().defer(element.error("password-file", problem.what()));
  }
  return {};
}

void settle_port(const Scheme& scheme, Connection& connection) {
  if (connection.port == 0) connection.port = connection.tls ? scheme.tls_port : scheme.port;
}

void check_tls(const Element& element, const Scheme& scheme, const Connection& connection) {
  if (connection.tls || !element.knows("tls") || element.has("registry")) return;
  if (!scheme.tls_form_of.empty()) element.forbid({"tls"}, "cannot be false with this scheme");
  element.forbid({"ca-file"}, "needs tls=\"true\"");
}

}  // namespace

std::string read_password_file(const fs::path& folder, const fs::path& path) {
  std::string password = ProjectFile(folder, path).text();
  password.erase(password.find_last_not_of('\n') + 1);
  register_secret(password);
  return password;
}

Connection connection_from_url(const std::string& url, const fs::path& folder, bool tls) {
  Connection connection;
  const Scheme& scheme = store_url(url, folder, connection);
  connection.tls = connection.tls || tls;
  settle_port(scheme, connection);
  return connection;
}

Connection read_connection(Element& element) {
  using namespace attribute;
  Connection connection;
  connection.origin = element.origin();
  const Scheme* scheme = nullptr;
  std::string password;
  fs::path password_file;
  const auto take_url = [&](const Element&, const LocatedText& value) {
    const auto pieces = element.variables().expand(value, 0, value.text.size());
    if (!pieces) return false;
    const std::string url =
        is_odbc_url(value.text) ? assemble_odbc_url(*pieces) : assemble_url(*pieces);
    scheme = &store_url(url, element.folder(), connection);
    return true;
  };
  element.read(
      with_kafka_attributes(
          connection.kafka,
          {
              required(label("name", connection.name)),
              required({"url", take_url}),
              secret("password", password),
              path("password-file", password_file),
              text("schema", connection.schema),
              zone("timezone", connection.zone),
              choice("zero-dates", connection.null_zero_dates, {{"strict", false}, {"null", true}}),
              choice("padding", connection.keeps_padding, {{"drop", false}, {"keep", true}}),
              flag("tls", connection.tls),
              path("ca-file", connection.ca_file),
              duration("timeout", connection.timeout_seconds),
              duration("connect-timeout", connection.connect_timeout_seconds),
          }),
      {kafka_options(connection.kafka)});

  if (element.has("password")) element.forbid({"password-file"}, "cannot go with 'password'");
  if (scheme == nullptr) return connection;
  if (connection.scheme == "sqlite") {
    element.forbid({"password", "password-file", "tls", "ca-file"}, "does not apply to SQLite");
  }
  if (connection.scheme == "odbc") {
    element.forbid({"tls", "ca-file"},
                   "does not apply to ODBC; put the driver's own options for TLS in the URL");
  }
  if (connection.scheme != "postgresql")
    element.forbid({"schema", "padding"}, "applies only to PostgreSQL");
  if (connection.scheme != "mysql") element.forbid({"zero-dates"}, "applies only to MySQL");
  check_kafka_attributes(element, connection);
  check_tls(element, *scheme, connection);
  settle_port(*scheme, connection);
  if (connection.password.empty()) {
    connection.password = password_file.empty() ? password : read_password(element, password_file);
  } else {
    element.forbid({"password", "password-file"}, "cannot go with a password in the URL");
  }
  return connection;
}

}  // namespace dimsmith
