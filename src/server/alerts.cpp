#include "server/alerts.h"

#include <algorithm>
#include <future>
#include <set>

#include <nlohmann/json.hpp>
#include <unistd.h>

#include "base/digest.h"
#include "base/error.h"
#include "base/interrupt.h"
#include "base/log.h"
#include "base/secrets.h"
#include "connectors/http/client.h"

namespace dimsmith {
namespace {

/// Slack reads only these three as markup that links or pings. Its relatives also act on an @name
/// and a [text](link), and a backtick would end the code block; a zero-width space breaks those.
std::string without_markup(std::string text) {
  for (const auto& [mark, plain] : {std::pair{"&", "&amp;"},
                                    {"<", "&lt;"},
                                    {">", "&gt;"},
                                    {"@", "@\u200B"},
                                    {"](", "]\u200B("},
                                    {"`", "'"}}) {
    text = replace_all(text, mark, plain);
  }
  return text;
}

/// Says whether the matter is settled: false if it is worth trying again.
bool post_to(const Alert& alert, const std::string& body) {
  constexpr int kPatienceMilliseconds = 5000;
  try {
    http::Exchange exchange({.method = "POST",
                             .url = alert.url,
                             .headers = {"Content-Type: application/json"},
                             .body = body,
                             .ca_file = alert.ca_file});
    const Stopwatch waited;
    while (!exchange.wait_for_answer(kPatienceMilliseconds / 50)) {
      if (waited.seconds() * 1000 > kPatienceMilliseconds) fail("it did not answer in time");
    }
    const long status = exchange.head().status;
    if (status / 100 == 2) return true;
    log::warn("{}: the alert's receiver answered with status {}", alert.origin, status);
    return status < 500 && status != 408 && status != 429;
  } catch (const Error& error) {
    log::warn("{}: the alert did not reach its receiver: {}", alert.origin, error.what());
    return false;
  }
}

}  // namespace

std::string Notice::json(const Project& project) const {
  constexpr size_t kLongest = 2000;
  std::string reason = redact(error);
  if (reason.size() > kLongest) reason = reason.substr(0, kLongest) + "...";
  std::string host(256, '\0');
  gethostname(host.data(), host.size() - 1);
  host.resize(host.find('\0'));
  const std::string name = project.folder().filename();
  const std::string& environment = project.environment_name();
  std::string text = without_markup(fmt::format("dimsmith {}{} on {}: {}", name,
                                                environment.empty() ? "" : " (" + environment + ")",
                                                host, redact(headline).substr(0, kLongest)));
  if (!reason.empty()) text += "\n```\n" + without_markup(reason) + "\n```";
  nlohmann::ordered_json object = {{"text", text},
                                   {"event", event},
                                   {"project", name},
                                   {"environment", environment},
                                   {"host", host},
                                   {"time", format_time(floor_to(now(), kSecond))},
                                   {"names", spell_each(names, redact)}};
  if (!reason.empty()) object["error"] = reason;
  if (!schedule.empty()) object.update({{"schedule", schedule}, {"attempts", attempts}});
  return object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

void post_failure(const Project& project, const Notice& notice) {
  std::vector<std::future<bool>> posts;
  for (const Alert& alert : project.alerts()) {
    if (alert.on_failure)
      posts.push_back(std::async(std::launch::async, post_to, alert, notice.json(project)));
  }
}

AlertOutbox::AlertOutbox(const Project& project)
    : project_(project), folder_(project.serve().data_dir / "schedule" / "outbox") {}

std::string AlertOutbox::id_of(const Alert& alert) { return sha256_hex(alert.url).substr(0, 8); }

void AlertOutbox::add(const Alert& alert, const Notice& notice) const {
  constexpr mode_t kMode = 0640;
  make_folder(folder_);
  write_atomically(folder_ / fmt::format("{}.{}", now(), id_of(alert)), notice.json(project_),
                   kMode);
}

bool AlertOutbox::deliver() const {
  constexpr size_t kMostKept = 100;
  std::set<fs::path> files;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(folder_, absent)) {
    if (entry.path().extension() != ".partial") files.insert(entry.path());
  }
  const std::vector<Alert>& alerts = project_.alerts();
  std::set<fs::path> down;
  size_t left = files.size();
  for (const fs::path& file : files) {
    // A stop between the post and the removal would send it twice.
    const Uninterrupted sending;
    const auto alert = std::ranges::find_if(
        alerts, [&](const Alert& each) { return file.extension() == "." + id_of(each); });
    const bool is_recent = left-- <= kMostKept &&
                           parse_number<Micros>(file.stem().string()).value_or(0) > now() - kDay;
    if (alert != alerts.end() &&
        (down.contains(file.extension()) || !post_to(*alert, read_file(file)))) {
      down.insert(file.extension());
      if (is_recent) continue;
      log::warn("{}: gave up on an alert", alert->origin);
    }
    fs::remove(file);
  }
  return down.empty();
}

}  // namespace dimsmith
