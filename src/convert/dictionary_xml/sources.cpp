#include <algorithm>

#include "base/error.h"
#include "convert/dictionary_xml/foreign_dictionary.h"
#include "convert/foreign_sql.h"
#include "convert/jdbc_url.h"
#include "data/schema.h"

namespace dimsmith::dictionary_xml {
namespace {

using Role = ForeignColumn::Role;

template <typename Test>
bool any_column(const ForeignDictionary& dictionary, Test test) {
  return std::ranges::any_of(dictionary.columns, test);
}

bool has_expression(const ForeignColumn& column) { return !column.expression.empty(); }
bool is_range_end(const ForeignColumn& column) { return column.role == Role::RangeEnd; }
/// There ClickHouse takes the zero date for no end.
bool may_end_at_zero(const ForeignColumn& column) {
  return is_range_end(column) && column.type == "Date";
}

void note_refresh(const ForeignDictionary& dictionary, const std::string& reason) {
  dictionary.note(
      fmt::format("because of its {}, ClickHouse will fetch it from dimsmith serve, and it changes "
                  "only when dimsmith publish runs",
                  reason));
}

void note_zone(const ForeignDictionary& dictionary) {
  if (!dictionary.timezone.empty() ||
      !any_column(dictionary, [](const auto& each) { return contains(each.type, "DateTime"); }))
    return;
  dictionary.project.note(
      "date-times without a zone are taken to be UTC; if ClickHouse runs in another zone, convert "
      "with --timezone");
}

/// These only spare the source some reads.
void note_full_reloads(const ForeignDictionary& dictionary, const ConfigNode& source) {
  if (!source["invalidate_query"].text().empty())
    dictionary.note(
        "it has no <invalidate_query> now, so a reload does not wait for that to change");
  if (!source["update_field"].text().empty())
    dictionary.note(
        "it has no <update_field> now: each reload is full, so rows that were deleted go");
  source.ignore({"update_lag"});
}

/// Reads the source through a transform of its own.
void add_transform(ForeignDictionary& dictionary, Tag source, const std::string& select) {
  source.attributes.insert(source.attributes.begin(), {"name", "given"});
  dictionary.transform = Tag{.name = "transform", .children = {source}};
  if (!select.empty()) dictionary.transform->children.push_back({.name = "select", .text = select});
  dictionary.tag.set("from", dictionary.project.claim("transforms", dictionary.name + "_rows"));
}

void add_query(ForeignDictionary& dictionary, const std::string& connection,
               const std::string& scheme, const std::string& given) {
  const std::string query = replace_all(given, "{condition}", "(1 = 1)");
  const Strings names = names_of(dictionary.columns);
  // Only a ClickHouse source is read by name.
  if (scheme == "clickhouse" ||
      std::ranges::equal(names_of(items_selected_by(query, scheme)), names, equals_ignoring_case)) {
    dictionary.tag.set("connection", connection).set("query", query);
    return;
  }
  const Strings aliases =
      spell_each(names, [](const auto& name) { return name_in_sql(name, "clickhouse"); });
  add_transform(dictionary, {"source", {{"connection", connection}, {"query", query}}},
                fmt::format("SELECT * FROM (SELECT * FROM given) AS renamed({})", join(aliases)));
}

/// Makes it read the source's <query> or its table through dimsmith.
void add_rows(ForeignDictionary& dictionary, const ConfigNode& source,
              const std::string& connection, const std::string& scheme, const Strings& table) {
  const std::string where = source["where"].sql();
  if (const std::string query = source["query"].sql(); !query.empty()) {
    if (!where.empty() || !table.back().empty()) fail("<query> cannot go with <table> or <where>");
    return add_query(dictionary, connection, scheme, query);
  }
  if (table.back().empty()) fail("<{}> has neither <table> nor <query>", source.name());
  for (ForeignColumn& column : dictionary.columns) {
    if (scheme != "clickhouse" || !may_end_at_zero(column)) continue;
    column.expression =
        fmt::format("nullIf({}, toDate(0))",
                    has_expression(column) ? column.expression : name_in_sql(column.name, scheme));
  }
  dictionary.tag.set("connection", connection);
  if (table.size() == 1 && !any_column(dictionary, has_expression)) {
    dictionary.tag.set("table", table[0]).set("where", where);
    return;
  }
  const auto quoted = [&](const std::string& name) { return name_in_sql(name, scheme); };
  const Strings items = spell_each(dictionary.columns, [&](const ForeignColumn& column) {
    return (has_expression(column) ? column.expression + " AS " : "") + quoted(column.name);
  });
  dictionary.tag.set("query", fmt::format("SELECT {} FROM {}{}{}", join(items),
                                          join(spell_each(table, quoted), "."),
                                          where.empty() ? "" : " WHERE ", where));
}

/// The source's <replica>s, or else the source itself. The first is the one that is tried first.
std::vector<ConfigNode> replicas_of(const ConfigNode& source) {
  std::vector<ConfigNode> replicas = source.all("replica");
  std::ranges::stable_sort(replicas, {}, [](const ConfigNode& each) {
    return parse_number<int>(each["priority"].text()).value_or(0);
  });
  return replicas.empty() ? std::vector{source} : replicas;
}

ConfigNode setting_of(const ConfigNode& replica, const ConfigNode& source, const char* name) {
  source.ignore({name});
  return replica[name] ? replica[name] : source[name];
}

Login login_of(const ConfigNode& source) {
  const std::vector<ConfigNode> replicas = replicas_of(source);
  const auto setting = [&](const char* name) { return setting_of(replicas[0], source, name); };
  for (const ConfigNode& replica : replicas) {
    for (const char* name : {"user", "password", "db"}) {
      if (setting_of(replica, source, name).raw() != setting(name).raw())
        fail("replicas that differ in <{}> are not supported", name);
    }
  }
  Login login{source.name(),        setting("host").text(), setting("port").text(),
              setting("db").text(), setting("user").text(), setting("password").raw()};
  if (login.host.empty()) login.host = "localhost";
  if (contains(login.host, ":") && !contains(login.host, "[")) login.host = "[" + login.host + "]";
  if (!source["ssl_ca"].text().empty() || source["secure"].flag())
    login.options = {{"ssl", "true"}, {"sslrootcert", source["ssl_ca"].text()}};
  return login;
}

/// ClickHouse parses what the database prints. It gets six digits of MySQL's FLOAT, rounds a longer
/// number, and takes the day of a date-time.
void cast_as_clickhouse_reads(ForeignDictionary& dictionary, const std::string& scheme) {
  for (ForeignColumn& column : dictionary.columns) {
    const Kind kind = Type::parse(column.type).kind;
    if (column.role == Role::Key || (kind != Kind::Float && kind != Kind::Date)) continue;
    if (kind == Kind::Float && column.role != Role::Attribute) continue;
    const char* text = scheme == "mysql" ? "CHAR" : "TEXT";
    column.expression =
        fmt::format("CAST({} AS {})",
                    has_expression(column) ? column.expression : name_in_sql(column.name, scheme),
                    kind == Kind::Date ? "DATE" : text);
  }
}

/// Why ClickHouse cannot go on reading the database itself; empty if it can.
std::string obstacle_to_direct(const ForeignDictionary& dictionary, const ConfigNode& source,
                               bool has_tls) {
  if (!source["query"].text().empty()) return "<query>";
  if (any_column(dictionary, is_range_end)) return "ranges";
  if (source.name() == "clickhouse") return "";
  if (any_column(dictionary, [](const auto& each) { return contains(each.type, "Array"); }))
    return "arrays";
  return has_tls ? "TLS" : "";
}

void add_database(ForeignDictionary& dictionary, const ConfigNode& source) {
  if (source["name"])
    fail("a named collection is not supported; write its settings into <{}>", source.name());
  Login login = login_of(source);
  const bool is_clickhouse = login.scheme == "clickhouse";
  const std::string usual_port = !is_clickhouse            ? login.port
                                 : source["secure"].flag() ? "9440"
                                                           : "9000";
  if (is_clickhouse) {
    login.port.clear();
    dictionary.project.note(
        fmt::format("a ClickHouse source names its native port, so the connection to {} has the "
                    "usual HTTP port; correct it if it is another",
                    login.host));
  }
  std::string table = source["table"].text();
  if (login.scheme == "postgresql") {
    const Strings parts = split(table, '.');
    login.options["currentschema"] = source["schema"].text();
    if (parts.size() == 2 && !source["schema"])
      std::tie(login.options["currentschema"], table) = std::tie(parts[0], parts[1]);
  }
  Tag tag = login.connection(
      plain_name(contains(login.database, "${") ? "" : login.database, login.scheme));
  if (!is_clickhouse) {
    tag.set("timezone", dictionary.timezone)
        .set("zero-dates", login.scheme == "mysql" ? "null" : "");
    note_zone(dictionary);
    cast_as_clickhouse_reads(dictionary, login.scheme);
  }
  const std::string connection = dictionary.project.connect(tag, login.password);
  if (has({"localhost", "127.0.0.1"}, login.host)) {
    dictionary.project.note(fmt::format(
        "the connection {} leads to {}, which is right only where dimsmith runs beside ClickHouse",
        connection, login.host));
  }
  note_full_reloads(dictionary, source);
  source.ignore({"priority", "close_connection", "share_connection", "fail_on_connection_loss",
                 "dont_check_update_time", "connect_timeout", "rw_timeout", "enable_local_infile",
                 "opt_reconnect", "enable_compression", "background_reconnect", "quota_key"});

  const std::vector<ConfigNode> replicas = replicas_of(source);
  if (const std::string obstacle = obstacle_to_direct(dictionary, source, !tag.get("tls").empty());
      !obstacle.empty()) {
    note_refresh(dictionary, obstacle);
    if (replicas.size() > 1) dictionary.note("only its first replica is read");
    source.ignore({"replica"});
    return add_rows(dictionary, source, connection, login.scheme, {table});
  }
  if (table.empty()) fail("<{}> has neither <table> nor <query>", source.name());
  dictionary.tag.set("connection", connection)
      .set("table", table)
      .set("where", source["where"].sql())
      .set("source", "direct");
  for (ForeignColumn& column : dictionary.columns) {
    column.rule.set("expression", column.expression);
    column.needs_rule |= has_expression(column);
  }
  for (const ConfigNode& replica : replicas) {
    const std::string host = setting_of(replica, source, "host").text();
    std::string port = setting_of(replica, source, "port").text();
    if (port == usual_port) port.clear();
    const std::string priority = replica["priority"].text();
    if (replicas.size() == 1 && port.empty()) break;
    dictionary.tag.children.push_back(
        {"replica",
         {{"host", host.empty() ? login.host : host},
          {"port", port},
          {"priority", priority.empty() && replicas.size() > 1 ? "0" : priority}}});
  }
}

bool names_a_secret(std::string_view key) {
  const std::string name = to_lower(key);
  return std::ranges::any_of(Strings{"pwd", "pass", "secret", "token", "key", "sig", "auth"},
                             [&](const std::string& part) { return contains(name, part); });
}

std::string hidden(const ForeignDictionary& dictionary, std::string_view key,
                   const std::string& secret) {
  if (secret.empty() || (secret.starts_with("${") && secret.ends_with('}'))) return secret;
  return dictionary.project.variable_for(fmt::format("{}_{}", dictionary.name, key), secret);
}

/// `key=value` pairs, with a variable for each secret.
std::string with_hidden_values(const ForeignDictionary& dictionary, const std::string& pairs,
                               char separator) {
  Strings parts;
  for (const std::string& part : split(pairs, separator)) {
    // A value in ODBC's braces may hold the separator.
    const bool continues =
        !parts.empty() && contains(parts.back(), "={") && !parts.back().ends_with('}');
    continues ? parts.back() += separator + part : parts.emplace_back(part);
  }
  for (std::string& part : parts) {
    const size_t equals = part.find('=');
    if (equals == std::string::npos || !names_a_secret(part.substr(0, equals))) continue;
    part = part.substr(0, equals + 1) +
           hidden(dictionary, part.substr(0, equals), part.substr(equals + 1));
  }
  return join(parts, {&separator, 1});
}

void add_odbc(ForeignDictionary& dictionary, const ConfigNode& source) {
  const std::string text = source["connection_string"].text();
  if (text.empty()) fail("<odbc> has no <connection_string>");
  const Tag tag{"connection",
                {{"name", "odbc"},
                 {"url", "odbc:" + with_hidden_values(dictionary, text, ';')},
                 {"timezone", dictionary.timezone}}};
  Strings table = split(source["table"].text(), '.');
  const std::string database = source["db"].text();
  const std::string space = source["schema"] ? source["schema"].text() : database;
  if (!space.empty() && table.size() == 1 && !table[0].empty()) table.insert(table.begin(), space);
  note_full_reloads(dictionary, source);
  note_refresh(dictionary, "ODBC source");
  note_zone(dictionary);
  add_rows(dictionary, source, dictionary.project.connect(tag), "odbc", table);
}

/// Adds to `reader` what says how to read a file in the source's <format>.
void describe_format(const ForeignDictionary& dictionary, const ConfigNode& source, Tag& reader) {
  static const std::map<std::string, std::string> kFormats = {
      {"CSV", "csv"},           {"TabSeparated", "tsv"}, {"TSV", "tsv"},
      {"JSONEachRow", "jsonl"}, {"Parquet", "parquet"},  {"Avro", "avro"},
      {"Native", "native"}};
  const std::string stated = source["format"].text();
  const auto format = kFormats.find(
      replace_all(replace_all(stated, "WithNamesAndTypes", "WithNames"), "WithNames", ""));
  if (format == kFormats.end()) fail("the format {} is not supported", show_value(stated));
  if (any_column(dictionary, has_expression)) fail("<{}> takes no <expression>", source.name());
  reader.set("format", format->second).set("timezone", dictionary.timezone);
  note_zone(dictionary);
  if (!has({"csv", "tsv", "jsonl"}, format->second)) return;
  if (format->second == "csv") reader.set("delimiter", ",");
  if (format->second != "jsonl") {
    if (stated.ends_with("Types")) fail("the format {} is not supported", show_value(stated));
    if (!stated.ends_with("WithNames")) reader.set("header", "false");
    if (any_column(dictionary, may_end_at_zero)) reader.set("null", "0000-00-00");
  }
  for (const ForeignColumn& column : dictionary.columns) {
    const Type type = Type::parse(column.type);
    // An empty field then reads as the default.
    const bool is_optional = column.role != Role::Key && type.kind != Kind::Nested &&
                             (type.kind != Kind::String || format->second != "csv");
    reader.children.push_back({"column",
                               {{"name", column.name},
                                {"type", type.with_nullable(type.nullable || is_optional).sql()}}});
  }
}

void add_file(ForeignDictionary& dictionary, const ConfigNode& source) {
  const std::string path = source["path"].text();
  if (path.empty()) fail("<file> has no <path>");
  dictionary.tag.set(
      "file", path.starts_with('$')
                  ? fs::path(path)
                  : dictionary.project.locate(path, fs::absolute(dictionary.file).parent_path()));
  describe_format(dictionary, source, dictionary.tag);
  note_refresh(dictionary, "file source");
}

std::string url_of(const ForeignDictionary& dictionary, const ConfigNode& source) {
  std::string url = source["url"].text();
  const size_t scheme = url.find("://");
  if (scheme == std::string::npos) {
    if (!url.starts_with("${") || source["credentials"])
      fail("<http> needs a <url> like https://host/path");
    return url;
  }
  if (const size_t query = url.find('?'); query != std::string::npos) {
    url = url.substr(0, query + 1) + with_hidden_values(dictionary, url.substr(query + 1), '&');
  }
  const size_t start = scheme + 3;
  const size_t at = url.substr(0, url.find('/', start)).rfind('@');
  std::string user = source["credentials"]["user"].text();
  std::string password = source["credentials"]["password"].raw();
  if (at != std::string::npos) {
    const size_t colon = std::min(url.find(':', start), at);
    user = url.substr(start, colon - start);
    password = colon < at ? url.substr(colon + 1, at - colon - 1) : "";
    url.erase(start, at + 1 - start);
  }
  if (user.empty()) return url;
  return url.insert(start, fmt::format("{}:{}@", replace_all(user, "@", "%40"),
                                       hidden(dictionary, "password", password)));
}

void add_http(ForeignDictionary& dictionary, const ConfigNode& source) {
  if (dictionary.is_lazy) fail("an <http> source that is asked for single keys is not supported");
  Tag reader{"source", {{"url", url_of(dictionary, source)}}};
  for (const ConfigNode& header : source["headers"].all()) {
    const std::string name = header["name"].text();
    const bool is_open = has({"accept", "content-type", "user-agent"}, to_lower(name));
    reader.children.push_back(
        {"header",
         {{"name", name},
          {"value",
           is_open ? header["value"].text() : hidden(dictionary, name, header["value"].raw())}}});
  }
  describe_format(dictionary, source, reader);
  note_full_reloads(dictionary, source);
  note_refresh(dictionary, "HTTP source");
  add_transform(dictionary, reader, "");
}

}  // namespace

void add_source(ForeignDictionary& dictionary, const ConfigNode& source) {
  const std::string kind = source.name();
  if (has({"mysql", "postgresql", "clickhouse"}, kind)) return add_database(dictionary, source);
  if (kind == "odbc") return add_odbc(dictionary, source);
  if (kind == "file") return add_file(dictionary, source);
  if (kind == "http") return add_http(dictionary, source);
  fail("the source <{}> is not supported, only mysql, postgresql, clickhouse, odbc, file and http",
       kind);
}

}  // namespace dimsmith::dictionary_xml
