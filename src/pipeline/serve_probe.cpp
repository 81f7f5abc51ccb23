#include "pipeline/serve_probe.h"

#include "base/error.h"
#include "connectors/http/client.h"

namespace dimsmith {
namespace {

http::Response ask(const std::string& base, const Definition& definition) {
  return http::send({.method = "HEAD",
                     .url = fmt::format("{}/dictionaries/{}?format=Native&def={}", base,
                                        http::escape(definition.name), definition.id()),
                     .headers = {"Authorization: Bearer " + definition.source.token},
                     .connect_timeout_seconds = 3,
                     .timeout_seconds = 10});
}

std::string listening_url(const Serve& serve) {
  const std::string host = serve.host == "0.0.0.0" ? "127.0.0.1"
                           : serve.host == "::"    ? "::1"
                                                   : serve.host;
  return "http://" + http::authority(host, serve.port);
}

/// The stated URL is how ClickHouse reaches `serve`, and may mean nothing on this host.
http::Response ask_either_address(const Serve& serve, const Definition& definition) {
  Strings addresses = {serve.url};
  if (listening_url(serve) != serve.url) addresses.push_back(listening_url(serve));
  std::string first_failure;
  for (const std::string& address : addresses) {
    try {
      return ask(address, definition);
    } catch (const Error& error) {
      if (first_failure.empty()) first_failure = error.what();
    }
  }
  fail("ClickHouse fetches the rows from 'dimsmith serve' at {}: {}", serve.url, first_failure);
}

}  // namespace

void require_served(const Serve& serve, const Definition& definition, const Snapshot& snapshot) {
  const http::Response response = ask_either_address(serve, definition);
  if (response.status == 200 && response.header("x-dimsmith-snapshot") == snapshot.file) return;
  if (response.status == 401) {
    fail("'dimsmith serve' at {} has another token; restart it with this project", serve.url);
  }
  fail(
      "the server at {} does not have the new snapshot (HTTP {}); it must be 'dimsmith serve' on "
      "the folder {}",
      serve.url, response.status, serve.data_dir.string());
}

}  // namespace dimsmith
