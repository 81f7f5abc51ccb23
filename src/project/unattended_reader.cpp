#include "base/secrets.h"
#include "project/attributes.h"
#include "project/definitions.h"
#include "project/web_url.h"

namespace dimsmith {
namespace {

void check_scheduled_names(const Strings& names, const Element& element, const Definitions& all) {
  Strings known = all.transforms.names();
  for (const Strings& more : {all.dictionaries.names(), all.jobs.names()})
    known.insert(known.end(), more.begin(), more.end());
  for (const std::string& name : names) {
    if (!has(known, name)) {
      throw element.error("run", fmt::format("there is no transform, job or dictionary {}{}",
                                             show_value(name), did_you_mean(name, known)));
    }
    if (names.size() > 1 && has(all.jobs.names(), name))
      throw element.error("run", fmt::format("job '{}' must be the only name", name));
  }
}

/// A webhook's secret is its path, or its query.
void register_webhook(const std::string& text) {
  constexpr size_t kShortest = 12;
  const WebUrl url(text);
  register_secret(text);
  register_secret(url.password());
  for (const std::string& part : {url.path(), url.query()}) {
    if (part.size() >= kShortest) register_secret(part);
  }
}

}  // namespace

ScheduledRun read_schedule(Element& element, Definitions& definitions) {
  using namespace attribute;
  ScheduledRun schedule{.origin = element.origin()};
  const auto store_retries = [&](const std::string& value) {
    constexpr int kMost = 100;
    schedule.retries = parse_number<int>(value).value_or(-1);
    if (schedule.retries < 0 || schedule.retries > kMost)
      fail("'retries' must be a number from 0 to {}", kMost);
  };
  element.read({
      required(custom("cron", [&](const std::string& line) { schedule.cron = Cron(line); })),
      zone("timezone", schedule.zone),
      list("run", schedule.names),
      custom("retries", store_retries),
      duration("retry-pause", schedule.retry_pause_seconds),
      duration("timeout", schedule.timeout_seconds),
  });
  definitions.last_checks.emplace_back([names = schedule.names, element](const Definitions& all) {
    check_scheduled_names(names, element, all);
  });
  return schedule;
}

Alert read_alert(Element& element) {
  using namespace attribute;
  Alert alert{.origin = element.origin()};
  const auto store_age = [&](const std::string& value) {
    alert.max_age = parse_duration(value);
    if (!alert.max_age) fail("'max-age' must be a time such as 90m, 26h or 7d");
  };
  const Strings events = {"failure", "stale"};
  Strings chosen = events;
  element.read({
      required(custom("url", [&](const std::string& url) { register_webhook(alert.url = url); })),
      list("on", chosen),
      custom("max-age", store_age),
      path("ca-file", alert.ca_file),
  });
  for (const std::string& event : chosen) {
    if (has(events, event)) continue;
    throw element.error(
        "on", fmt::format("there is no event {}{}", show_value(event), suggest(event, events)));
  }
  alert.on_failure = has(chosen, "failure");
  alert.on_stale = has(chosen, "stale");
  if (!alert.on_stale) element.forbid({"max-age"}, "needs 'stale' in 'on'");
  return alert;
}

}  // namespace dimsmith
