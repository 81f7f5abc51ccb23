#include "server/routes.h"

#include <algorithm>

#include "base/error.h"
#include "server/access_log.h"
#include "server/compression.h"
#include "server/key_index.h"
#include "server/published.h"
#include "snapshot/token.h"

namespace dimsmith {
namespace {

constexpr std::string_view kDictionaries = "/dictionaries/";
constexpr uint64_t kMostCachedBytes = uint64_t{4} << 30U;
constexpr size_t kLookupsAtOnce = 4;
constexpr uint64_t kMostLookupMemory = uint64_t{512} << 20U;

/// Empty for any other page.
std::string dictionary_of(const HttpRequest& request) {
  return request.path.starts_with(kDictionaries) ? request.path.substr(kDictionaries.size()) : "";
}

HttpReply rows_reply(const Snapshot& snapshot, const ServedFormat& format) {
  return {.headers = {{"Content-Type", format.content_type},
                      {"Cache-Control", "private, no-cache"},
                      {"Vary", "Accept-Encoding"},
                      {"X-Content-Type-Options", "nosniff"},
                      {"X-Dimsmith-Snapshot", snapshot.file}}};
}

/// `pack` gives the reply's file in an encoding, or null.
template <typename Pack>
void compress_if_asked(const HttpRequest& request, HttpReply& reply, Pack pack) {
  const std::string encoding = accepted_encoding(request.header("accept-encoding"));
  if (encoding.empty()) return;
  if (SharedFile packed = pack(encoding)) {
    reply.file = std::move(packed);
    reply.headers["Content-Encoding"] = encoding;
  }
}

bool has_already(const HttpRequest& request, const std::string& etag) {
  return std::ranges::any_of(split(request.header("if-none-match"), ','), [&](const auto& listed) {
    return has({"*", etag, "W/" + etag}, trim(listed));
  });
}

}  // namespace

Routes::Routes(Serve serve, StatusSources sources)
    : serve_(std::move(serve)),
      store_(serve_.data_dir),
      snapshot_sessions_(1, 0),
      lookup_sessions_(kLookupsAtOnce, kMostLookupMemory),
      cache_(store_, kMostCachedBytes),
      site_(serve_.data_dir, std::move(sources)) {
  const Token made_now(serve_.token, serve_.data_dir);
}

void Routes::admit(const HttpRequest& request) {
  Strings methods = {"GET", "HEAD"};
  if (!dictionary_of(request).empty()) methods.emplace_back("POST");
  if (!has(methods, request.method)) {
    throw HttpRefusal{405, "this page takes " + join(methods), {{"Allow", join(methods)}}};
  }
  if (request.path != kHealthPath && !may_read(request)) {
    throw HttpRefusal{
        401, "the token is missing or wrong", {{"WWW-Authenticate", R"(Basic realm="dimsmith")"}}};
  }
  if (!has({"", "identity"}, request.header("content-encoding"))) {
    throw HttpRefusal{415, "the body must not be compressed"};
  }
}

bool Routes::may_read(const HttpRequest& request) const {
  const Token token(serve_.token, serve_.data_dir);
  const std::string dictionary = dictionary_of(request);
  // URLs end up in logs, so one may hold only the token of its own dictionary.
  return token.matches(request.credential) ||
         token.matches_derived(request.credential, dictionary) ||
         token.matches_derived(request.parameter("token"), dictionary);
}

HttpReply Routes::answer(const HttpRequest& request) {
  if (request.path == kHealthPath) return {200, "ok\n"};
  if (request.path == "/metrics") {
    return {
        .text = metrics_.render(store_) + run_metrics(site_.outline(), Journal(serve_.data_dir)),
        .headers = {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}}};
  }
  const std::string dictionary = dictionary_of(request);
  if (dictionary.empty()) return site_.answer(request);
  const std::string id = request.parameter("def");
  std::optional<OpenSnapshot> open = open_published(store_, dictionary, id);
  if (!open) {
    throw HttpRefusal{404, fmt::format("{}{} is not published", show_value(dictionary),
                                       id.empty() ? "" : " with that definition")};
  }
  const ServedFormat format = formats_.find(
      request.query.contains("format") ? request.parameter("format") : "TabSeparated");
  return request.method == "POST" ? rows_by_key(request, *open, format)
                                  : all_rows(request, std::move(*open), format);
}

HttpReply Routes::all_rows(const HttpRequest& request, OpenSnapshot open,
                           const ServedFormat& format) {
  HttpReply reply = rows_reply(open.snapshot, format);
  SnapshotCache::Key key{dictionary_of(request), open.snapshot.file, format.name};
  if (format.is_native()) {
    reply.file = std::make_shared<const File>(std::move(open.file));
  } else {
    reply.file = cache_.file(key, [&] {
      return snapshot_sessions_.use([&](Engine& engine) {
        return convert_rows(engine, rows_of(engine, open), open.snapshot.rows, format);
      });
    });
  }
  compress_if_asked(request, reply, [&](const std::string& encoding) {
    key.form += "-" + encoding;
    return cache_.file(key, [&] { return compress(*reply.file, encoding); });
  });
  // Weak: a format may hold timings or random marks, and may have to be made again.
  const std::string etag = fmt::format("\"{}-{}\"", key.snapshot, key.form);
  reply.headers["ETag"] = "W/" + etag;
  if (has_already(request, etag)) reply.status = 304;
  return reply;
}

HttpReply Routes::rows_by_key(const HttpRequest& request, const OpenSnapshot& open,
                              const ServedFormat& format) {
  if (!format.takes_keys) {
    throw HttpRefusal{415, fmt::format("keys cannot be sent in {}; use Native, RowBinary, "
                                       "TabSeparated, CSV or JSONEachRow",
                                       format.name)};
  }
  const auto index = cache_.index({dictionary_of(request), open.snapshot.file, "index"}, [&] {
    return snapshot_sessions_.use(
        [&](Engine& engine) { return std::make_shared<const KeyIndex>(engine, open); });
  });
  HttpReply reply = rows_reply(open.snapshot, format);
  reply.file = lookup_sessions_.use(
      [&](Engine& engine) { return index->look_up(engine, request.body.get(), format); });
  compress_if_asked(request, reply,
                    [&](const std::string& encoding) { return compress(*reply.file, encoding); });
  return reply;
}

void Routes::finished(const HttpRequest& request, const HttpOutcome& outcome) {
  metrics_.count(outcome);
  log_access(request, outcome);
}

}  // namespace dimsmith
