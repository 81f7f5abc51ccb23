#include "connectors/file/download.h"

#include <fcntl.h>

#include "base/error.h"
#include "connectors/http/client.h"
#include "project/web_url.h"

namespace dimsmith {
namespace {

constexpr int kMostRedirects = 10;

bool is_redirect(long status) {
  return status == 301 || status == 302 || status == 303 || status == 307 || status == 308;
}

bool is_web_page(std::string_view start) {
  const std::string text = to_lower(trim(start.substr(0, 100)));
  return text.starts_with("<!doctype html") || text.starts_with("<html");
}

void save_body(http::Exchange& exchange, const http::Response& head, uint64_t max_bytes,
               const fs::path& path) {
  // 206 is a part of the file, and 202 a promise of one.
  if (head.status / 100 != 2 || head.status == 202 || head.status == 206) {
    fail("the server answered with status {}{}", head.status,
         head.status == 401 || head.status == 403 ? "; check the credentials and headers" : "");
  }
  const auto limit = [&](uint64_t bytes) {
    if (bytes > max_bytes) fail("it is larger than max-size, {}", count_of(max_bytes, "byte"));
  };
  limit(parse_number<uint64_t>(head.header("content-length")).value_or(0));
  File file(path, O_WRONLY | O_CREAT | O_EXCL);
  const auto next = [&] {
    return with_context("the download broke off", [&] { return exchange.next(); });
  };
  uint64_t size = 0;
  for (std::string_view piece = next(); !piece.empty(); piece = next()) {
    if (size == 0 && is_web_page(piece)) {
      fail("the server sent a web page, not a file; it may be asking you to log in");
    }
    limit(size += piece.size());
    file.write(piece);
  }
}

}  // namespace

std::string server_of(const Download& from) { return WebUrl(from.url).server(); }

void download(const Download& from, const fs::path& file) {
  WebUrl url(from.url);
  http::Request request{.headers = from.headers,
                        .user = url.user(),
                        .password = url.password(),
                        .ca_file = from.ca_file,
                        .timeout_seconds = from.timeout_seconds};
  for (int redirects = 0; redirects <= kMostRedirects; ++redirects) {
    request.url = url.without_credentials();
    http::Exchange exchange(request);
    const http::Response head = exchange.head();
    if (!is_redirect(head.status) || head.header("location").empty()) {
      return save_body(exchange, head, from.max_bytes, file);
    }
    const std::string server = url.server();
    url.follow(head.header("location"));
    if (server.starts_with("https:") && !url.server().starts_with("https:")) {
      fail("it redirects to {}, which has no TLS", url.server());
    }
    if (url.server() != server) {
      request.headers.clear();
      request.user.clear();
      request.password.clear();
    }
  }
  fail("it redirects more than {} times", kMostRedirects);
}

}  // namespace dimsmith
