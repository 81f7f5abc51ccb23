#include "pipeline/serve_probe.h"

#include "base/error.h"
#include "connectors/http/client.h"

namespace dimsmith {
namespace {

http::Response ask(const std::string& base, const fs::path& trusted, const Definition& definition) {
  return http::send({.method = "HEAD",
                     .url = fmt::format("{}/dictionaries/{}?format=Native&def={}", base,
                                        http::escape(definition.name), definition.id()),
                     .headers = {"Authorization: Bearer " + definition.source.token},
                     .ca_file = trusted,
                     .connect_timeout_seconds = 3,
                     .timeout_seconds = 10});
}

/// The stated URL is how ClickHouse reaches `serve`, and may mean nothing on this host.
http::Response ask_either_address(const Serve& serve, const Definition& definition) {
  // Our own certificate may be a private one; a proxy in front of us has another.
  std::vector<std::pair<std::string, fs::path>> ways = {{serve.url, serve.tls_cert}};
  if (serve.url != serve.local_url()) {
    if (!serve.tls_cert.empty()) ways.emplace_back(serve.url, fs::path());
    ways.emplace_back(serve.local_url(), serve.tls_cert);
  }
  std::string first_failure;
  for (const auto& [address, trusted] : ways) {
    try {
      return ask(address, trusted, definition);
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
