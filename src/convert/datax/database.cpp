#include "convert/datax/database.h"

#include <algorithm>

#include "base/digest.h"
#include "base/error.h"
#include "convert/foreign_sql.h"
#include "convert/query_clock.h"
#include "project/variables.h"

namespace dimsmith::datax {
namespace {

constexpr size_t kMostTables = 1024;

/// `t_[0-2]` is three tables, and `t_[00-02]` keeps its zeros.
void expand(const std::string& table, Strings& tables) {
  const size_t open = table.rfind('[');
  const size_t close = table.rfind(']');
  Strings ends = open < close && close != std::string::npos
                     ? split(table.substr(open + 1, close - open - 1), '-')
                     : Strings();
  const auto number = [&](size_t i) { return parse_number<uint32_t>(ends[i]); };
  if (ends.size() != 2 || !number(0) || !number(1)) return tables.push_back(table);
  if (number(0) > number(1)) std::swap(ends[0], ends[1]);
  for (uint64_t i = *number(0); i <= number(1) && tables.size() <= kMostTables; ++i) {
    tables.push_back(fmt::format("{}{:0{}}{}", table.substr(0, open), i, ends[0].size(),
                                 table.substr(close + 1)));
  }
}

TableName table_name(const std::string& sql, const std::string& scheme) {
  const Strings parts = split_outside_brackets(sql, '.');
  const std::string space = parts.size() == 2 ? identifier_in(parts[0], scheme) : "";
  if (parts.size() > 1 && space.empty()) return {sql};
  return {sql, space, identifier_in(parts.back(), scheme)};
}

/// `text` with the values that the conversion was given.
std::string with_parameters(const Job& job, std::string text) {
  for (const auto& [name, value] : job.project.options().parameters)
    text = replace_all(text, "${" + name + "}", value);
  return text;
}

Login login_of(const Job& job, const Field& urls, const Field& parameter) {
  const Strings all = urls.texts();
  if (all.empty()) fail("'{}' is missing", urls.path());
  std::string url = all.front();
  if (url.starts_with('$')) url = with_parameters(job, url);
  if (url.starts_with('$')) fail("'{}' is a variable; give its value with --param", urls.path());
  Login login = with_context("'" + urls.path() + "'", [&] { return parse_jdbc_url(url); });
  if (login.scheme == "sqlite" && !login.database.starts_with('$')) {
    login.database = job.project.locate(login.database, fs::current_path());
  }
  if (!parameter["username"].is_blank()) login.user = parameter["username"].text();
  if (const std::string password = parameter["password"].raw(); !password.empty()) {
    // A dollar inside a password is just a character.
    const bool is_variable = password.starts_with('$') && is_variable_name(password.substr(1));
    login.password = is_variable ? parameter["password"].text() : password;
  }
  return login;
}

Endpoint endpoint_of(const Job& job, const Plugin& plugin, const Field& connection) {
  const Field& parameter = plugin.parameter;
  const auto setting = [&](const char* key) {
    return connection[key].is_blank() ? parameter[key] : connection[key];
  };
  Endpoint endpoint{.datasource = setting("datasource").raw()};
  if (endpoint.datasource.empty() || !setting("jdbcUrl").is_blank()) {
    endpoint = {login_of(job, setting("jdbcUrl"), parameter)};
    if (setting("jdbcUrl").texts().size() > 1) job.note("only the first of its JDBC URLs is used");
  } else {
    endpoint.login.scheme = plugin.kind == "mariadb" ? "mysql" : plugin.kind;
  }
  connection.ignore({"datasourceType", "driver"});

  Strings tables;
  for (const std::string& list : setting("table").texts()) {
    for (const std::string& table : split_outside_brackets(list, ',')) expand(table, tables);
  }
  if (tables.size() > kMostTables)
    fail("'{}' has more than the limit of {} tables", setting("table").path(), kMostTables);
  const std::string selected = setting("selectedDatabase").text();
  for (const std::string& table : tables) {
    endpoint.tables.push_back(
        table_name(selected.empty() ? table : selected + "." + table, endpoint.login.scheme));
  }
  endpoint.queries = setting("querySql").texts();
  return endpoint;
}

/// Whether a variable that follows `before`, outside quotes, can only be one value.
bool awaits_value(std::string_view before) {
  const std::string text = to_lower(trim(before));
  const auto follows = [&](const std::string& mark) { return text.ends_with(mark); };
  return std::ranges::any_of(Strings{"=", "<", ">", " between", " interval", ",interval",
                                     " drop partition", "str_to_date(", "from_unixtime("},
                             follows) ||
         (text.ends_with(" and") &&
          text.rfind(" and", text.size() - 5) + 1 < text.rfind(" between") + 1);
}

/// To MySQL `"${day}"` is a text, and to a project it would be a name.
std::string with_single_quotes(std::string sql) {
  const std::string bare = without_quoted_text(sql);
  for (size_t start = bare.find('"'); start != std::string::npos;) {
    const size_t end = std::min(bare.find_first_not_of('"', start), bare.size());
    const std::string text = sql.substr(start + 1, end - start - 2);
    if (contains(text, "${") && text.find_first_of("'\"\\") == std::string::npos &&
        sql[end - 1] == '"')
      sql[start] = sql[end - 1] = '\'';
    start = bare.find('"', end);
  }
  return sql;
}

}  // namespace

std::string Endpoint::connect(const Job& job) const {
  Tag tag{.name = "connection"};
  std::string password = login.scheme == "sqlite" ? "" : login.password;
  if (datasource.empty()) {
    const std::string wish =
        login.scheme == "sqlite" ? fs::path(login.database).stem().string() : login.database;
    tag = login.connection(plain_name(contains(wish, "${") ? "" : wish, login.scheme));
  } else {
    std::string name = plain_name(datasource, login.scheme);
    if (name != to_lower(datasource)) name += "_" + sha256_hex(datasource).substr(0, 4);
    const std::string prefix = variable_name(name);
    tag.set("name", name).set("url", "${" + prefix + "_URL}");
    if (login.options.contains("currentschema"))
      tag.set("schema", login.options.at("currentschema"));
    password = "${" + prefix + "_PASSWORD}";
    job.project.note(fmt::format(
        "for the datasource {0}, set {1}_URL, like {2}://user@host/database, and {1}_PASSWORD",
        show_value(datasource), prefix, login.scheme));
  }
  if (tag.get("timezone").empty() && !login.scheme.starts_with("clickhouse")) {
    tag.set("timezone", job.timezone);
    if (job.timezone.empty())
      job.project.note(
          "date-times without a zone are taken to be UTC; if DataX ran in another zone, convert "
          "with --timezone");
  }
  if (login.scheme == "mysql") tag.set("zero-dates", "null");
  if (login.scheme == "postgresql") tag.set("padding", "keep");
  return job.project.connect(tag, password);
}

std::string Endpoint::on_its_clock(const Job& job, const std::string& lead,
                                   const std::string& sql) const {
  std::string zone = login.connection("").get("timezone");
  if (zone.empty()) zone = job.timezone;
  const std::string advice = login.scheme == "mysql"
                                 ? "write UTC_TIMESTAMP() for a TIMESTAMP, or else "
                                   "CONVERT_TZ(UTC_TIMESTAMP(), '+00:00', @@global.time_zone)"
                                 : "write transaction_timestamp() for a timestamptz, or else that "
                                   "AT TIME ZONE the job's zone";
  const std::vector<SqlToken> local =
      with_local_clock(tokens_of(lead + sql, login.scheme), {login.scheme, zone}, advice);
  return join(spell_each(local, std::mem_fn(&SqlToken::text)), "").substr(lead.size());
}

std::vector<Endpoint> endpoints_of(const Job& job, const Plugin& plugin) {
  std::vector<Field> connections = plugin.parameter["connection"].items();
  if (connections.empty()) connections.push_back(plugin.parameter);
  std::vector<Endpoint> endpoints;
  endpoints.reserve(connections.size());
  for (const Field& connection : connections)
    endpoints.push_back(endpoint_of(job, plugin, connection));
  plugin.parameter.ignore({"datasource", "datasourceType", "username", "password", "driver",
                           "encoding", "envType", "tableComment", "socketTimeout", "queryTimeout",
                           "connectTimeout"});
  if (plugin.parameter["dryRun"].flag())
    fail("'dryRun' is not supported; convert the job without it, and use dimsmith plan");
  return endpoints;
}

std::string zone_of_jvm(const Job& job) {
  if (!job.project.options().timezone.empty()) return job.project.options().timezone;
  if (const Field stated = job.setting["timeZone"]; !stated.is_blank())
    return zone_of_java(stated.raw());
  for (const Plugin* plugin : {&job.reader, &job.writer}) {
    for (const Field& connection : plugin->parameter["connection"].items()) {
      try {
        std::string zone =
            login_of(job, connection["jdbcUrl"], plugin->parameter).connection("").get("timezone");
        if (!zone.empty()) return zone;
      } catch (const Error&) {
        // The plugin reports it.
      }
    }
  }
  return "";
}

std::string portable_sql(const Job& job, const std::string& given, std::string_view scheme) {
  const std::string sql = scheme == "mysql" ? with_single_quotes(given) : given;
  const std::string bare = without_quoted_text(sql);
  for (const char* clock : {"from_unixtime", "unix_timestamp"}) {
    if (find_word(bare, clock) == std::string::npos) continue;
    job.note(
        fmt::format("its SQL uses {}, and sessions on MySQL and PostgreSQL run in UTC", clock));
  }
  std::string portable;
  size_t done = 0;
  for (size_t at = sql.find("${"); at != std::string::npos; at = sql.find("${", done)) {
    const std::string variable = sql.substr(at, sql.find('}', at) + 1 - at);
    const bool stays = bare[at] == '\'' || bare[at] == ' ' ||
                       (bare[at] == '$' && awaits_value(bare.substr(0, at)));
    const std::string value = stays ? variable : with_parameters(job, variable);
    if (!stays && value == variable) {
      fail(
          "{} is pasted into SQL where it may be a name or a list, and a variable is one value; "
          "put it in single quotes, or give its text with --param",
          variable);
    }
    portable += sql.substr(done, at - done) + (stays ? value : literally(value));
    done = at + variable.size();
  }
  return portable + sql.substr(done);
}

}  // namespace dimsmith::datax
