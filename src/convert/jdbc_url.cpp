#include "convert/jdbc_url.h"

#include <algorithm>
#include <memory>

#include <curl/curl.h>

#include "base/error.h"
#include "base/time.h"

namespace dimsmith {
namespace {

using CurlText = std::unique_ptr<char, decltype(&curl_free)>;

std::string percent_decoded(const std::string& text) {
  return CurlText(curl_easy_unescape(nullptr, text.c_str(), 0, nullptr), curl_free).get();
}

/// For a part of a URL. One that holds a variable stays as it is.
std::string percent_encoded(const std::string& text) {
  if (contains(text, "${")) return text;
  return CurlText(curl_easy_escape(nullptr, text.c_str(), 0), curl_free).get();
}

/// Cuts off and gives what follows the first `mark` outside variables and square brackets.
std::string cut_at(std::string& text, char mark) {
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == mark && depth == 0) {
      std::string rest = text.substr(at + 1);
      text.resize(at);
      return rest;
    }
    if (text[at] == '{' || text[at] == '[') ++depth;
    if (text[at] == '}' || text[at] == ']') --depth;
  }
  return "";
}

}  // namespace

std::string zone_of_java(std::string zone) {
  if (zone == "CTT") return "Asia/Shanghai";
  if (zone.starts_with("GMT+") || zone.starts_with("GMT-")) {
    zone.erase(0, 3);
    if (zone.size() == 2 || zone.find(':') == 2) zone.insert(1, "0");
    if (zone.size() == 3) zone += ":00";
  }
  if (!zone.empty() && !contains(zone, "${") && !Zone::find(zone)) {
    fail("the time zone {} is no IANA name or offset", show_value(zone));
  }
  return zone;
}

Tag Login::connection(const std::string& name) const {
  const auto option = [&](const Strings& names) {
    const auto found = std::ranges::find_if(
        names, [&](const std::string& each) { return options.contains(each); });
    return found == names.end() ? "" : options.at(*found);
  };
  Tag tag{.name = "connection", .attributes = {{"name", name}}};
  if (scheme == "sqlite") return tag.set("url", "sqlite:" + database);
  tag.set("url",
          fmt::format("{}://{}{}{}{}{}/{}", scheme, percent_encoded(user), user.empty() ? "" : "@",
                      host, port.empty() ? "" : ":", port, percent_encoded(database)));

  const std::string mode = to_lower(option({"sslmode"}));
  const bool wants_tls = mode.starts_with("require") || mode.starts_with("verify") ||
                         to_lower(option({"usessl", "requiressl", "ssl"})) == "true";
  if (wants_tls) tag.set("tls", "true").set("ca-file", option({"sslrootcert", "serversslcert"}));

  const std::string zone =
      zone_of_java(option({"connectiontimezone", "servertimezone", "use_time_zone"}));
  return tag.set("timezone", zone).set("schema", option({"currentschema"}));
}

Login parse_jdbc_url(std::string_view url) {
  static const std::map<std::string, std::string> kSchemes = {
      {"mysql", "mysql"},           {"mariadb", "mysql"}, {"postgresql", "postgresql"},
      {"clickhouse", "clickhouse"}, {"ch", "clickhouse"}, {"sqlite", "sqlite"}};
  std::string prefix(trim(url));
  std::string driver = cut_at(prefix, ':');
  std::string place = cut_at(driver, ':');
  if (to_lower(prefix) != "jdbc") fail("a JDBC URL starts with 'jdbc:'");
  const auto scheme = kSchemes.find(to_lower(driver));
  if (scheme == kSchemes.end()) fail("there is no connector for {}", show_value(driver));

  Login login{.scheme = scheme->second};
  for (std::string& name : split(cut_at(place, '?'), '&')) {
    const std::string value = cut_at(name, '=');
    if (!name.empty()) login.options[to_lower(name)] = percent_decoded(value);
  }
  login.user = login.options["user"];
  login.password = login.options["password"];
  if (login.scheme == "sqlite") {
    login.database = place;
    return login;
  }
  if (place.starts_with("https:")) login.scheme = "clickhouses";
  if (place.starts_with("http")) place.erase(0, place.find(':') + 1);
  if (!place.starts_with("//")) fail("a JDBC URL is written like jdbc:{}://host/database", driver);
  login.host = place.substr(2);
  login.database = percent_decoded(cut_at(login.host, '/'));
  if (login.host.find_first_of(",(@") != std::string::npos) {
    fail("the JDBC URL must name one host, and nothing else before its database");
  }
  login.port = cut_at(login.host, ':');
  if (login.host.empty()) login.host = "localhost";
  return login;
}

}  // namespace dimsmith
