#include "convert/kettle/connections.h"

#include <algorithm>

#include "base/error.h"
#include "convert/jdbc_url.h"

namespace dimsmith::kettle {
namespace {

const std::map<std::string, std::string> kSchemes = {{"MYSQL", "mysql"},
                                                     {"MARIADB", "mysql"},
                                                     {"POSTGRESQL", "postgresql"},
                                                     {"GREENPLUM", "postgresql"},
                                                     {"SQLITE", "sqlite"}};

std::string attribute_of(const Link& link, const std::string& name) {
  return link.attributes.contains(name) ? link.attributes.at(name) : "";
}

/// The URL for a system that is read through its ODBC driver; empty if we know none.
std::string odbc_url(const Link& link, const Login& login, const std::string& access) {
  const std::string user = login.user.empty() ? "" : ";UID=" + login.user;
  if (access == "odbc") return "odbc:DSN=" + login.database + user;
  if (link.type == "MSSQL" || link.type == "MSSQLNATIVE") {
    const std::string instance =
        login.options.contains("instance") ? login.options.at("instance") : "";
    const bool is_trusted = attribute_of(link, "MSSQLUseIntegratedSecurity") == "true";
    const bool has_port = !login.port.empty() && login.port != "-1";
    return fmt::format(
        "odbc:Driver=${{MSSQL_DRIVER:-ODBC Driver 18 for SQL Server}};Server={}{}{};Database={}{}",
        login.host, instance.empty() ? "" : "\\" + instance, has_port ? "," + login.port : "",
        login.database, is_trusted ? ";Trusted_Connection=yes" : user);
  }
  if (link.type == "ORACLE" && !login.host.empty()) {
    return fmt::format("odbc:Driver=${{ORACLE_DRIVER:-Oracle}};DBQ={}:{}/{}{}", login.host,
                       login.port.empty() ? "1521" : login.port,
                       login.database.substr(login.database.starts_with('/') ? 1 : 0), user);
  }
  return "";
}

/// Options may follow a database's name, as in `sales;password=x`. This takes that one out.
void take_password_option(Login& login) {
  Strings kept;
  for (const std::string& part : split(login.database, ';')) {
    const size_t sign = part.find('=');
    if (sign != std::string::npos &&
        has({"password", "pwd"}, to_lower(trim(part.substr(0, sign))))) {
      login.password = part.substr(sign + 1);
    } else {
      kept.push_back(part);
    }
  }
  login.database = join(kept, ";");
}

Login login_of(const Xml& xml, const Link& link, const Scope& scope) {
  Login login;
  const std::string url = attribute_of(link, "CUSTOM_URL");
  if (link.type == "GENERIC" && !url.empty()) {
    // Its variables are pasted, since one of them may be the whole URL, password and all.
    login = parse_jdbc_url(literally(scope.paste(url)));
    if (login.scheme == "sqlite") login.database = scope.path(login.database);
  } else {
    if (kSchemes.contains(link.type)) login.scheme = kSchemes.at(link.type);
    login.host = scope.keep(trim(xml.text("server")));
    login.port = scope.keep(trim(xml.text("port")));
    login.database = login.scheme == "sqlite" ? scope.path(xml.text("database"))
                                              : scope.keep(xml.text("database"));
    if (contains(login.database, "?") && !login.scheme.empty()) {
      const Login parsed = parse_jdbc_url("jdbc:mysql://host/" + login.database);
      login.database = parsed.database;
      login.options = parsed.options;
      login.password = parsed.password;
    }
    if (login.host.empty() && !login.scheme.empty()) login.host = "localhost";
  }
  if (login.scheme == "sqlite") return login;
  take_password_option(login);
  if (!xml.text("username").empty()) login.user = scope.keep(xml.text("username"));
  if (std::string password = scope.password(xml.text("password")); !password.empty()) {
    login.password = std::move(password);
  }
  const std::string prefix = "EXTRA_OPTION_" + link.type + ".";
  for (const auto& [code, value] : link.attributes) {
    if (code.starts_with(prefix) && !value.empty()) {
      login.options[to_lower(code.substr(prefix.size()))] = scope.keep(value);
    }
  }
  return login;
}

/// Kettle's default database stays the connection's, unless `schema` names another.
void apply_schema(const std::string& schema, const Link& link, const Scope& scope, Login& login) {
  if (schema.empty()) return;
  if (login.scheme == "postgresql") {
    const std::string name = link.stored_name(scope.paste(schema));
    if (name != "public") login.options["currentschema"] = literally(name);
  } else if (login.scheme == "mysql" || login.scheme == "clickhouse") {
    login.database = scope.keep(schema);
  } else if (login.scheme != "sqlite" || schema != "main") {
    fail("a table of it cannot have a schema");
  }
}

Link connect(const Xml& xml, const std::string& schema, const Scope& scope, NewProject& project) {
  Link link{.type = xml.text("type")};
  for (const Xml& attribute : xml.all("attributes/attribute")) {
    link.attributes[attribute.text("code")] = attribute.text("attribute");
  }
  const std::string access = to_lower(xml.text("access"));
  if (!has({"native", "odbc", ""}, access)) {
    fail("its access is {}; give it a host and a database", xml.text("access"));
  }
  if (link.is_on("IS_CLUSTERED")) fail("it is clustered");
  if (!trim(attribute_of(link, "SQL_CONNECT")).empty()) fail("it runs SQL after connecting");

  Login login = login_of(xml, link, scope);
  const Login plain = login;
  if (access == "odbc") login.scheme.clear();
  link.scheme = login.scheme.empty() ? "odbc" : login.scheme;
  apply_schema(schema, link, scope, login);
  const bool is_another = login.database != plain.database || login.options != plain.options;
  const std::string name = xml.text("name") + (is_another ? "_" + schema : "");
  Tag tag{.name = "connection", .attributes = {{"name", name}}};
  if (!login.scheme.empty()) {
    tag = login.connection(name);
  } else if (tag.set("url", odbc_url(link, login, access)).get("url").empty()) {
    fail("there is no connector for the type {}", show_value(link.type));
  }
  if (tag.get("timezone").empty()) tag.set("timezone", project.options().timezone);
  link.zone = tag.get("timezone");
  if (link.scheme == "postgresql") tag.set("padding", "keep");

  // Kettle waits for ever, and nobody can edit a project that is made for one run.
  if (scope.mode() == Scope::Mode::Paste) tag.set("timeout", "168h");

  link.name = project.connect(tag, login.password);
  if (link.scheme == "odbc") {
    project.note(fmt::format(
        "connection {} is read through ODBC: install its driver, and check its URL", link.name));
  }
  return link;
}

}  // namespace

bool Link::is_on(const std::string& attribute) const {
  return attribute_of(*this, attribute) == "Y";
}

std::string Link::stored_name(const std::string& spelled) const {
  if (spelled.size() > 2 && contains("\"`", spelled.substr(0, 1)) && spelled.back() == spelled[0]) {
    return spelled.substr(1, spelled.size() - 2);
  }
  const bool is_quoted =
      is_on("QUOTE_ALL_FIELDS") || spelled.find_first_of(" /-+,*()[]{}%@?$") != std::string::npos;
  const bool is_folded =
      is_on("FORCE_IDENTIFIERS_TO_LOWERCASE") || (scheme == "postgresql" && !is_quoted);
  if (is_folded) return to_lower(spelled);
  std::string stored = spelled;
  if (is_on("FORCE_IDENTIFIERS_TO_UPPERCASE")) {
    for (char& c : stored) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  }
  return stored;
}

Connections::Connections(const Xml& root, Scope scope, NewProject& project)
    : scope_(std::move(scope)), project_(&project) {
  const std::string stated =
      root.text("info/shared_objects_file") + root.text("shared_objects_file");
  const fs::path shared = !stated.empty() ? scope_.locate(stated)
                          : scope_.is_set("KETTLE_SHARED_OBJECTS")
                              ? scope_.locate("${KETTLE_SHARED_OBJECTS}")
                              : home_folder() / "shared.xml";
  if (fs::is_regular_file(shared)) {
    connections_ = with_context(
        shared.string(), [&] { return Xml::open(shared, "sharedobjects").all("connection"); });
  }
  for (const Xml& own : root.all("connection")) connections_.push_back(own);
}

Link Connections::use(const std::string& name, const std::string& schema) const {
  const std::string wanted = scope_.paste(name);
  const auto found = std::ranges::find_if(connections_, [&](const Xml& each) {
    return equals_ignoring_case(each.text("name"), wanted);
  });
  if (found == connections_.end()) fail("there is no connection {}", show_value(wanted));
  return with_context("connection " + show_value(wanted),
                      [&] { return connect(*found, schema, scope_, *project_); });
}

}  // namespace dimsmith::kettle
