#include "cli/progress.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/log.h"
#include "cli/console.h"
#include "cli/report_text.h"

namespace dimsmith::cli {
namespace {

Exit exit_code(const RunReport& report) {
  const auto any = [](const auto& items, const auto& test) {
    return std::any_of(items.begin(), items.end(), test);
  };
  const auto failed = [](const auto& each) { return !each.error.empty(); };
  const auto bad_usage = [](const auto& each) { return each.bad_usage; };
  // Once rows are loaded, the exit code must say so.
  if (any(report.transforms, bad_usage) ||
      (report.transforms.empty() && any(report.dictionaries, bad_usage))) {
    return Exit::Usage;
  }
  if (any(report.transforms, failed)) return Exit::Failed;
  return any(report.dictionaries, failed) ? Exit::NotPublished : Exit::Done;
}

}  // namespace

Progress::Progress(bool json) : json_(json) {
  report_interrupts_with([this] { return interrupt(); });
}

Progress::~Progress() {
  report_interrupts_with([code = exit_code(report_)] { return code; });
}

void Progress::expect(const Strings& transforms, const Strings& dictionaries) {
  const std::lock_guard lock(mutex_);
  transforms_to_come_ = transforms;
  dictionaries_to_come_ = dictionaries;
}

void Progress::add(const TransformReport& report) {
  const std::lock_guard lock(mutex_);
  std::erase(transforms_to_come_, report.name);
  held_back_.emplace(report.place, report);
  while (const auto next = held_back_.extract(report_.transforms.size())) show(next.mapped());
}

void Progress::show(const TransformReport& report) {
  report_.transforms.push_back(report);
  if (!report.error.empty()) {
    print_error(fmt::format("transform '{}': {}", report.name, report.error), false);
  } else if (!json_) {
    print(to_text(report));
  }
}

void Progress::add(const DictionaryReport& report) {
  const std::lock_guard lock(mutex_);
  report_.dictionaries.push_back(report);
  std::erase(dictionaries_to_come_, report.name);
  if (!report.error.empty()) {
    if (!json_ && !report.configs.empty()) print(to_text(report));
    print_error(fmt::format("dictionary '{}': {}", report.name, report.error), false);
  } else if (report.status == PublishStatus::Leftover) {
    log::warn("dictionary '{}' is still published, but no longer defined; --prune removes it",
              report.name);
  } else if (report.status == PublishStatus::Pruned) {
    if (!json_) print(fmt::format("dictionary {}: pruned\n", report.name));
  } else if (!json_) {
    print(to_text(report));
  }
}

void Progress::skip(const std::string& dictionary, const std::string& transform) {
  const std::lock_guard lock(mutex_);
  report_.dictionaries.push_back(
      {{fmt::format("not published, because transform '{}' failed", transform)}, dictionary});
  std::erase(dictionaries_to_come_, dictionary);
}

bool Progress::has_failed(const std::string& transform) {
  const std::lock_guard lock(mutex_);
  return std::any_of(report_.transforms.begin(), report_.transforms.end(), [&](const auto& each) {
    return each.name == transform && !each.error.empty();
  });
}

Exit Progress::interrupt() {
  mutex_.lock();  // Never unlocked: the run must not report anything after this.
  std::string message = "interrupted";
  if (!transforms_to_come_.empty()) message += "; not loaded: " + join(transforms_to_come_);
  if (!dictionaries_to_come_.empty()) message += "; not published: " + join(dictionaries_to_come_);
  for (const std::string& name : transforms_to_come_) {
    report_.transforms.push_back({{"interrupted"}, name});
    while (const auto next = held_back_.extract(report_.transforms.size())) show(next.mapped());
  }
  for (const auto& [place, report] : held_back_) show(report);
  print_error(message, false);
  for (const std::string& name : dictionaries_to_come_) {
    report_.dictionaries.push_back({{"interrupted"}, name});
  }
  return finish();
}

Exit Progress::finish() {
  const std::lock_guard lock(mutex_);
  if (json_ && !std::exchange(finished_, true)) {
    Json object = {{"transforms", Json::array()}, {"dictionaries", Json::array()}};
    for (const auto& each : report_.transforms) object["transforms"].push_back(to_json(each));
    for (const auto& each : report_.dictionaries) object["dictionaries"].push_back(to_json(each));
    print_json(object);
  }
  return exit_code(report_);
}

}  // namespace dimsmith::cli
