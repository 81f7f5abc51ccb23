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

}  // namespace

std::string Serve::local_url() const {
  const std::string local = host == "0.0.0.0" ? "127.0.0.1" : host == "::" ? "::1" : host;
  return fmt::format("{}://{}:{}", tls_cert.empty() ? "http" : "https",
                     contains(local, ":") ? "[" + local + "]" : local, port);
}

void read_settings(Element& root, Definitions& definitions) {
  const auto take_connection = [&](Element& element) {
    definitions.connections.add(read_connection(element), element);
  };
  const auto take_engine = [&](Element& element) {
    definitions.engine.item = read_engine(element, definitions);
    definitions.engine.problem = root.variables().take_deferred();
  };
  const auto take_serve = [&](Element& element) {
    read_serve(element, definitions.serve.item);
    definitions.serve.problem = root.variables().take_deferred();
  };
  const auto take_publish = [&](Element& element) {
    definitions.publishes.item.push_back(read_publish(element, definitions));
  };
  root.read({}, {
                    {"connection", Child::Count::Many, take_connection},
                    {"engine", Child::Count::AtMostOne, take_engine},
                    {"serve", Child::Count::AtMostOne, take_serve},
                    {"publish", Child::Count::Many, take_publish},
                });
  definitions.publishes.problem = root.variables().take_deferred();
}

}  // namespace dimsmith
