#include "cli/progress.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/log.h"
#include "cli/console.h"
#include "cli/log_format.h"
#include "cli/report_text.h"
#include "cli/summary_table.h"
#include "cli/terminal.h"

namespace dimsmith::cli {

Exit Progress::exit_code() const {
  const RunReport& report = report_;
  const auto any = [](const auto& items, const auto& test) {
    return std::any_of(items.begin(), items.end(), test);
  };
  const auto failed = [](const auto& each) { return !each.error.empty(); };
  const auto bad_usage = [](const auto& each) { return each.bad_usage; };
  if (!job_.empty()) {
    if (failed(job_result_)) return job_result_.bad_usage ? Exit::Usage : Exit::Failed;
    return any(report.dictionaries, failed) ? Exit::NotPublished : Exit::Done;
  }
  // Once rows are loaded, the exit code must say so.
  if (any(report.transforms, bad_usage) ||
      (report.transforms.empty() && any(report.dictionaries, bad_usage))) {
    return Exit::Usage;
  }
  if (any(report.transforms, failed)) return Exit::Failed;
  return any(report.dictionaries, failed) ? Exit::NotPublished : Exit::Done;
}

Progress::Progress(bool json) : json_(json) {
  if (!json && logs_json()) print_to_log();
  report_interrupts_with([this] { return interrupt(); });
}

Progress::~Progress() {
  report_interrupts_with([code = exit_code()] { return code; });
}

void Progress::keep_journal(const Project& project) {
  const std::lock_guard lock(mutex_);
  journal_.open(project);
}

void Progress::close_journal() {
  const std::lock_guard lock(mutex_);
  journal_.close();
}

void Progress::expect(const Strings& transforms, const Strings& dictionaries) {
  const std::lock_guard lock(mutex_);
  journal_.expect(transforms, dictionaries);
  first_expected_ = report_.transforms.size();
  transforms_to_come_ = transforms;
  dictionaries_to_come_ = dictionaries;
}

void Progress::add(const TransformReport& report) {
  const std::lock_guard lock(mutex_);
  journal_.add(report);
  std::erase(transforms_to_come_, report.name);
  held_back_.emplace(report.place, report);
  show_those_due();
}

void Progress::show_those_due() {
  while (const auto next = held_back_.extract(report_.transforms.size() - first_expected_))
    show(next.mapped());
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
  journal_.add(report);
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
  const auto first = report_.transforms.begin() + static_cast<ptrdiff_t>(first_expected_);
  return std::any_of(first, report_.transforms.end(), [&](const auto& each) {
    return each.name == transform && !each.error.empty();
  });
}

void Progress::expect_job(const std::string& name) {
  const std::lock_guard lock(mutex_);
  journal_.expect_job(name);
  job_ = name;
  job_result_.error = "interrupted";
}

void Progress::start(const StepReport& step) {
  const std::lock_guard lock(mutex_);
  open_steps_.push_back(step);
  log::debug("job '{}': starting {}", step.job, step.step);
}

void Progress::add(const StepReport& step) {
  const std::lock_guard lock(mutex_);
  open_steps_.pop_back();
  steps_.push_back(step);
  if (step.kind != JobStep::Kind::Sql && step.kind != JobStep::Kind::Test) return;
  if (!step.error.empty()) {
    print_error(fmt::format("{}: {}", step.step, step.error), false);
  } else if (!json_) {
    print(to_text(step));
  }
}

void Progress::end_job(const Attempted& result) {
  const std::lock_guard lock(mutex_);
  journal_.end_job(result.error);
  job_result_ = result;
  open_steps_.clear();
  if (!result.error.empty()) {
    print_error(fmt::format("job '{}' failed: {}", job_, result.error), false);
  } else if (!json_) {
    print(fmt::format("job {}: ok\n", job_));
  }
}

Exit Progress::interrupt() {
  mutex_.lock();  // Never unlocked: the run must not report anything after this.
  std::string message = "interrupted";
  if (!open_steps_.empty()) {
    const StepReport& step = open_steps_.back();
    message += fmt::format(" in job '{}' at {}", step.job, step.step);
    if (step.kind == JobStep::Kind::Sql) message += "; the server may still finish the statement";
  }
  for (; !open_steps_.empty(); open_steps_.pop_back()) {
    steps_.emplace_back(open_steps_.back()).error = "interrupted";
  }
  if (!transforms_to_come_.empty()) message += "; not loaded: " + join(transforms_to_come_);
  if (!dictionaries_to_come_.empty()) message += "; not published: " + join(dictionaries_to_come_);
  for (const std::string& name : transforms_to_come_) {
    journal_.add(report_.transforms.emplace_back(TransformReport{{"interrupted"}, name}));
    show_those_due();
  }
  for (const auto& [place, report] : held_back_) show(report);
  print_error(message, false);
  for (const std::string& name : dictionaries_to_come_) {
    journal_.add(report_.dictionaries.emplace_back(DictionaryReport{{"interrupted"}, name}));
  }
  journal_.end_job("interrupted");
  return finish();
}

Exit Progress::finish() {
  const std::lock_guard lock(mutex_);
  journal_.close();
  if (!json_ && prints_to_terminal() && !std::exchange(finished_, true))
    print(summary_table(report_));
  if (json_ && !std::exchange(finished_, true)) {
    Json object = {{"transforms", Json::array()}, {"dictionaries", Json::array()}};
    for (const auto& each : report_.transforms) object["transforms"].push_back(to_json(each));
    for (const auto& each : report_.dictionaries) object["dictionaries"].push_back(to_json(each));
    if (!job_.empty()) {
      object["job"] =
          with_error({{"name", job_}, {"status", job_result_.error.empty() ? "ok" : "failed"}},
                     job_result_.error);
      object["steps"] = Json::array();
      for (const StepReport& step : steps_) object["steps"].push_back(to_json(step));
    }
    print_json(object);
  }
  return exit_code();
}

}  // namespace dimsmith::cli
