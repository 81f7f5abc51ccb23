#include "server/status_site.h"

#include <future>
#include <thread>

#include "base/error.h"
#include "base/secrets.h"
#include "server/history_page.h"
#include "server/overview_page.h"

namespace dimsmith {
namespace {

constexpr int kMostOpenQuestions = 4;
constexpr std::chrono::seconds kLongestQuestion(10);

HttpReply site_reply(std::string_view text, const std::string& type, unsigned status = 200) {
  return {.status = status,
          .text = std::string(text),
          .headers = {{"Content-Type", type + "; charset=utf-8"},
                      {"Content-Security-Policy",
                       "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; "
                       "base-uri 'none'; frame-ancestors 'none'"},
                      {"Cache-Control", "no-store"},
                      {"Referrer-Policy", "no-referrer"},
                      {"X-Content-Type-Options", "nosniff"}}};
}

}  // namespace

StatusSite::StatusSite(fs::path data_dir, StatusSources sources)
    : data_dir_(std::move(data_dir)), sources_(std::move(sources)) {
  outline();
}

Outline StatusSite::outline() {
  const std::lock_guard lock(mutex_);
  try {
    last_outline_ = sources_.outline();
  } catch (const std::exception& failure) {
    last_outline_.problem = redact(failure.what());
  }
  return last_outline_;
}

template <typename Answer>
Answer StatusSite::ask_in_time(std::function<Answer()> question) {
  const bool too_many = ++*open_questions_ > kMostOpenQuestions;
  std::shared_ptr<void> place(nullptr, [open = open_questions_](void* /*none*/) { --*open; });
  if (too_many) fail("{} questions are waiting for a database; try again soon", kMostOpenQuestions);
  std::packaged_task<Answer()> task(std::move(question));
  std::future<Answer> answer = task.get_future();
  std::thread([task = std::move(task), place = std::move(place)]() mutable { task(); }).detach();
  if (answer.wait_for(kLongestQuestion) != std::future_status::ready)
    fail("the database did not answer within {} s", kLongestQuestion.count());
  return answer.get();
}

HttpReply StatusSite::answer(const HttpRequest& request) {
  if (request.path == "/") return overview(request);
  if (request.path == "/history") return history(request);
  const auto asset = sources_.assets.find("src/server" + request.path);
  if (asset == sources_.assets.end())
    throw HttpRefusal{404, "there is no such page; try / or /dictionaries/NAME"};
  return site_reply(asset->second, request.path.ends_with(".css") ? "text/css" : "image/svg+xml");
}

HttpReply StatusSite::overview(const HttpRequest& request) {
  const Outline project = outline();
  Standings standings(project, data_dir_);
  const std::string asked = request.parameter("ask");
  if (standings.dictionaries.contains(asked)) {
    try {
      standings.update(asked, ask_in_time<std::vector<ServerState>>(
                                  [ask = sources_.ask_servers, asked] { return ask(asked); }));
    } catch (const std::exception& failure) {
      standings.dictionaries.at(asked).asking_error = redact(failure.what());
    }
  }
  HttpReply reply = site_reply(overview_page(project, standings).text(), "text/html");
  if (asked.empty()) reply.headers["Refresh"] = "300";
  return reply;
}

HttpReply StatusSite::history(const HttpRequest& request) {
  const Outline project = outline();
  const TransformOutline* transform = find_named(project.transforms, request.parameter("name"));
  if (transform == nullptr || transform->key.empty()) {
    throw HttpRefusal{
        404, fmt::format("the project has no dimension {}", show_value(request.parameter("name")))};
  }
  Strings key;
  while (key.size() < transform->key.size())
    key.push_back(request.parameter(key_field(key.size())));
  KeyHistory found;
  std::string error;
  unsigned status = 200;
  try {
    found = ask_in_time<KeyHistory>(
        [read = sources_.history, name = transform->name, key] { return read(name, key); });
  } catch (const Error& failure) {
    error = "The versions cannot be read: " + redact(failure.what());
    status = failure.cause() == Error::Cause::Usage ? 400 : 503;
  }
  return site_reply(history_page(project, *transform, key, found, error).text(), "text/html",
                    status);
}

}  // namespace dimsmith
