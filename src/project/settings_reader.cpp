#include <algorithm>

#include "project/attributes.h"
#include "project/definitions.h"
#include "project/url.h"

namespace dimsmith {
namespace {

using namespace attribute;

void store_listen(const std::string& address, Serve& serve) {
  Url url;
  try {
    if (address.find_first_of("/@") == std::string::npos) url = parse_url("http://" + address);
  } catch (const Error&) {
    // The advice on URLs would mislead here.
  }
  if (url.port == 0) fail("'listen' must be HOST:PORT, such as 0.0.0.0:8470 or [::1]:8470");
  serve.host = url.host;
  serve.port = url.port;
}

void store_url(const std::string& text, Serve& serve) {
  if (!text.starts_with("http://") && !text.starts_with("https://")) {
    fail("'url' must start with http:// or https://");
  }
  const Url url = parse_url(text);
  if (!url.user.empty() || !url.password.empty()) fail("'url' takes no user or password");
  serve.url = text.substr(0, text.find_last_not_of('/') + 1);
}

void read_serve(Element& element, Serve& serve) {
  element.read({
      custom("listen", [&](const std::string& value) { store_listen(value, serve); }),
      custom("url", [&](const std::string& value) { store_url(value, serve); }),
      secret("token", serve.token),
      path("data-dir", serve.data_dir),
      path("tls-cert", serve.tls_cert),
      path("tls-key", serve.tls_key),
      duration("idle-timeout", serve.idle_seconds),
  });
  if (!element.has("url")) serve.url = serve.local_url();
  if (element.has("tls-cert") != element.has("tls-key")) {
    throw element.error(element.has("tls-key") ? "tls-key" : "tls-cert",
                        "'tls-cert' and 'tls-key' go together");
  }
  if (std::ranges::any_of(serve.token, [](unsigned char c) { return c <= ' ' || c > '~'; })) {
    throw element.error("token", "'token' must be printable ASCII without spaces");
  }
}

void require_clickhouse(const Definitions& definitions, std::string_view attribute,
                        const std::string& name) {
  const std::string& scheme = definitions.connections.at(name).item.scheme;
  if (scheme.empty() || scheme == "clickhouse") return;
  fail("'{}' must name a ClickHouse connection, and {} is {}", attribute, show_value(name), scheme);
}

EngineSite read_engine(Element& element, const Definitions& definitions) {
  EngineSite site{.origin = element.origin()};
  const auto store_server = [&](const std::string& name) {
    require_clickhouse(definitions, "connection", name);
    site.connection = name;
  };
  element.read({required(custom("connection", store_server)), text("cluster", site.cluster)});
  return site;
}

Publish read_publish(Element& element, const Definitions& definitions) {
  Publish publish;
  publish.origin = element.origin();
  const auto store_server = [&](const std::string& name) {
    require_clickhouse(definitions, "to", name);
    for (const Publish& other : definitions.publishes.item) {
      if (other.to == name) fail("{} already publishes to {}", other.origin, show_value(name));
    }
    publish.to = name;
  };
  element.read({
      required(custom("to", store_server)),
      path("config-dir", publish.config_dir),
      text("cluster", publish.cluster),
  });
  if (element.has("config-dir")) element.forbid({"cluster"}, "is for DDL, without 'config-dir'");
  return publish;
}

/// The children of <project> or of an <environment>, by their name.
using SettingElements = std::map<std::string, std::vector<Element>>;

std::vector<Child> collect_into(SettingElements& elements) {
  std::vector<Child> children;
  for (const std::string name : {"connection", "engine", "serve", "publish", "schedule", "alert"}) {
    children.push_back(
        {name, name == "engine" || name == "serve" ? Child::Count::AtMostOne : Child::Count::Many,
         [&elements, name](Element& element) { elements[name].push_back(element); }});
  }
  return children;
}

void read_setting_elements(SettingElements& elements, Variables& variables, Definitions& all) {
  for (Element& each : elements["connection"]) all.connections.add(read_connection(each), each);
  for (Element& each : elements["engine"]) all.engine.item = read_engine(each, all);
  all.engine.problem = variables.take_deferred();
  for (Element& each : elements["serve"]) read_serve(each, all.serve.item);
  all.serve.problem = variables.take_deferred();
  for (Element& each : elements["publish"]) all.publishes.item.push_back(read_publish(each, all));
  all.publishes.problem = variables.take_deferred();
  for (Element& each : elements["schedule"]) all.schedules.item.push_back(read_schedule(each, all));
  all.schedules.problem = variables.take_deferred();
  for (Element& each : elements["alert"]) all.alerts.item.push_back(read_alert(each));
  all.alerts.problem = variables.take_deferred();
}

std::string connection_name_in(Element element) {
  std::string name = read_connection(element).name;
  element.variables().take_deferred();
  return name;
}

/// Gives its elements, and those of `common` that they do not replace.
SettingElements read_environment(Element& element, SettingElements common, std::string& name) {
  SettingElements own;
  std::string without;
  element.read({required(label("name", name)), label("without", without)}, collect_into(own));
  settle_name(name, element);
  const Strings removable = {"engine", "publish", "schedule", "alert"};
  for (const std::string& kind :
       without.empty() ? Strings() : spell_each(split(without, ','), trim)) {
    if (!has(removable, kind)) {
      throw element.error("without", fmt::format("'without' cannot list {}{}", show_value(kind),
                                                 suggest(kind, removable)));
    }
    common.erase(kind);
  }
  std::vector<Element>& connections = own["connection"];
  const Strings replaced = spell_each(connections, connection_name_in);
  std::erase_if(common["connection"],
                [&](const Element& each) { return has(replaced, connection_name_in(each)); });
  connections.insert(connections.begin(), common["connection"].begin(), common["connection"].end());
  own.merge(common);
  return own;
}

}  // namespace

std::string Serve::local_url() const {
  const std::string local = host == "0.0.0.0" ? "127.0.0.1" : host == "::" ? "::1" : host;
  return fmt::format("{}://{}:{}", tls_cert.empty() ? "http" : "https",
                     contains(local, ":") ? "[" + local + "]" : local, port);
}

void read_settings(Element& root, Definitions& definitions) {
  SettingElements common;
  std::vector<Element> environments;
  std::vector<Child> children = collect_into(common);
  children.push_back({"environment", Child::Count::Many,
                      [&](Element& element) { environments.push_back(element); }});
  root.read({}, children);

  // Those that are not chosen are read too, so that a mistake in them shows at once.
  const auto apply = [&](const std::string& name, SettingElements elements) {
    Definitions unused(root.folder(), name);
    Definitions& filled = name == definitions.environment_name ? definitions : unused;
    read_setting_elements(elements, root.variables(), filled);
    definitions.last_checks.insert(definitions.last_checks.end(), unused.last_checks.begin(),
                                   unused.last_checks.end());
    return filled.serve.item.data_dir;
  };
  std::vector<fs::path> data_dirs = {apply("", common)};
  for (Element& element : environments) {
    std::string name;
    SettingElements elements = read_environment(element, common, name);
    for (const std::string& other : definitions.environment_names) {
      if (equals_ignoring_case(name, other))
        throw element.error("name", fmt::format("environment '{}' is already defined", other));
    }
    definitions.environment_names.push_back(name);
    // A stated data-dir that is another's too gets a folder for this environment.
    const fs::path data_dir = apply(name, std::move(elements));
    const bool is_taken = std::ranges::any_of(
        data_dirs, [&](const fs::path& other) { return other / "" == data_dir / ""; });
    if (is_taken && name == definitions.environment_name)
      definitions.serve.item.data_dir = data_dir / "environments" / name;
    data_dirs.push_back(data_dir);
  }
}

}  // namespace dimsmith
