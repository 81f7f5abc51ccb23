#include "server/routes.h"

#include "base/error.h"
#include "snapshot/token.h"

namespace dimsmith {
namespace {

constexpr std::string_view kDictionaries = "/dictionaries/";

HttpReply refusal(unsigned status, const std::string& reason, const std::string& header = {},
                  const std::string& value = {}) {
  HttpReply reply{status, reason + "\n"};
  if (!header.empty()) reply.headers[header] = value;
  return reply;
}

}  // namespace

Routes::Routes(Serve serve) : serve_(std::move(serve)), store_(serve_.data_dir) {
  const Token made_now(serve_.token, serve_.data_dir);
}

HttpReply Routes::answer(const HttpRequest& request) {
  if (request.method != "GET" && request.method != "HEAD") {
    return refusal(405, "only GET and HEAD are served", "Allow", "GET, HEAD");
  }
  if (request.path == "/healthz") return {200, "ok\n"};
  const std::string dictionary =
      request.path.starts_with(kDictionaries) ? request.path.substr(kDictionaries.size()) : "";
  if (!may_read(request, dictionary)) {
    return refusal(401, "the token is missing or wrong", "WWW-Authenticate",
                   R"(Basic realm="dimsmith")");
  }
  if (dictionary.empty()) return refusal(404, "there is no such page; try /dictionaries/NAME");
  return rows_of(dictionary, request);
}

bool Routes::may_read(const HttpRequest& request, const std::string& dictionary) const {
  const Token token(serve_.token, serve_.data_dir);
  // URLs end up in logs, so one may hold only the token of its own dictionary.
  return token.matches(request.credential) ||
         token.matches_derived(request.credential, dictionary) ||
         token.matches_derived(request.parameter("token"), dictionary);
}

HttpReply Routes::rows_of(const std::string& dictionary, const HttpRequest& request) {
  const std::string id = request.parameter("def");
  std::optional<OpenSnapshot> open = store_.open(dictionary, id);
  if (!open) {
    return refusal(404, fmt::format("{}{} is not published", show_value(dictionary),
                                    id.empty() ? "" : " with that definition"));
  }
  HttpReply reply{.headers = {{"Content-Type", "application/octet-stream"},
                              {"Cache-Control", "private, no-cache"},
                              {"X-Dimsmith-Snapshot", open->snapshot.file}}};
  const std::string format =
      request.query.contains("format") ? request.parameter("format") : "TabSeparated";
  if (format == "Native") {
    reply.file = std::make_shared<const File>(std::move(open->file));
    return reply;
  }
  const auto& formats = converter_.formats();
  if (!formats.contains(format)) {
    const Strings known = spell_each(formats, [](const auto& entry) { return entry.first; });
    return refusal(
        400, fmt::format("unknown format {}{}", show_value(format), did_you_mean(format, known)));
  }
  reply.headers["Content-Type"] = formats.at(format);
  reply.file = converter_.convert(*open, format);
  return reply;
}

}  // namespace dimsmith
