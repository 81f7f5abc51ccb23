#include "cli/running.h"

#include <algorithm>
#include <thread>

#include "base/error.h"
#include "base/meter.h"
#include "base/size.h"
#include "cli/unwatched.h"
#include "engine/embedded_engine.h"
#include "pipeline/job_contents.h"
#include "pipeline/prune.h"
#include "transform/dimension_table.h"

namespace dimsmith::cli {
namespace {

/// --at, or now.
Micros load_time(const Invocation& invocation) {
  const std::optional<std::string> text = invocation.value("at");
  if (!text) return floor_to(now(), kSecond);
  const std::optional<Micros> time = parse_time(*text);
  if (!time || *time % kSecond != 0) {
    fail_usage("--at takes a time like '2026-01-31 02:15:00', in whole seconds, not {}",
               show_value(*text));
  }
  if (*time < kFirstStart + kDay || *time >= kOpenFrom - kDay) {
    fail_usage("--at must be after 1900-01-01 and before 2198-12-31");
  }
  return *time;
}

size_t job_count(const Invocation& invocation) {
  constexpr size_t kMost = 64;
  const std::optional<std::string> text = invocation.value("jobs");
  if (!text) return std::clamp(std::thread::hardware_concurrency(), 1U, 4U);
  const size_t count = parse_number<size_t>(*text).value_or(0);
  if (count < 1 || count > kMost)
    fail_usage("--jobs takes a number from 1 to {}, not {}", kMost, show_value(*text));
  return count;
}

/// Gives how many of `jobs` there is room for.
size_t within_memory_limit(Invocation& invocation, size_t jobs) {
  const std::optional<std::string> text = invocation.value("memory-limit");
  if (!text) return jobs;
  const uint64_t bytes = parse_size(*text).value_or(0);
  if (bytes < kLeastMemory) {
    fail_usage("--memory-limit takes a size of {}MB or more, such as 2GB, not {}",
               kLeastMemory / 1'000'000, show_value(*text));
  }
  jobs = std::clamp<size_t>(Selection::of(invocation).transforms.size(), 1,
                            std::min(jobs, bytes / kLeastMemory));
  limit_embedded_engine(bytes, jobs);
  return jobs;
}

}  // namespace

Selection Selection::of(const Project& project, Strings names) {
  Selection all{project.transform_names(), project.dictionary_names(), names.empty(),
                project.job_names()};
  if (names.empty()) return all;
  for (const std::string& job : all.jobs) {
    if (!has(names, job)) continue;
    const JobContents contents(project, job);
    names.insert(names.end(), contents.jobs.begin(), contents.jobs.end());
    names.insert(names.end(), contents.transforms.begin(), contents.transforms.end());
  }
  Strings known = all.transforms;
  known.insert(known.end(), all.jobs.begin(), all.jobs.end());
  known.insert(known.end(), all.dictionaries.begin(), all.dictionaries.end());
  for (const std::string& name : names) {
    if (has(known, name)) continue;
    fail_usage("there is no transform{} or dictionary '{}'{}", all.jobs.empty() ? "" : ", job",
               name, did_you_mean(name, known));
  }
  std::erase_if(all.jobs, [&](const std::string& name) { return !has(names, name); });
  Strings needed = names;
  std::erase_if(all.dictionaries, [&](const std::string& name) {
    const std::string& from = project.dictionary(name).from;
    if (has(names, name)) needed.push_back(from);
    return !has(names, name) && !has(names, from);
  });
  std::erase_if(all.transforms, [&](const std::string& name) { return !has(needed, name); });
  return all;
}

RunOptions run_options(Invocation& invocation, RunOptions::Depth depth) {
  return {depth,
          load_time(invocation),
          invocation.has("allow-deletes"),
          within_memory_limit(invocation, job_count(invocation)),
          invocation.has("full"),
          invocation.has("allow-gaps"),
          nullptr,
          invocation.has("allow-emptying")};
}

PublishOptions publish_options(const Invocation& invocation) {
  return {invocation.has("allow-deletes"), invocation.has("allow-drop"),
          invocation.has("adopt") || invocation.has("compare"), invocation.has("prune"),
          invocation.has("compare")};
}

void publish_all(Workspace& workspace, const Strings& dictionaries, const PublishOptions& options,
                 Progress& progress, decltype(publish_dictionary) step) {
  for (const std::string& name : dictionaries) {
    DictionaryReport report{.name = name};
    std::string from;
    report.attempt([&] {
      const Meter meter("dictionary " + name);
      from = workspace.project.dictionary(name).from;
      if (!progress.has_failed(from)) report = step(workspace, name, options);
    });
    progress.has_failed(from) ? progress.skip(name, from) : progress.add(report);
  }
}

void tend_leftovers(const Project& project, bool prune, Progress& progress) {
  Strings names;
  Attempted listing;
  listing.attempt([&] { names = leftover_dictionaries(project); });
  // A project without dictionaries need not have what <serve> asks for.
  if (prune && !listing.error.empty()) fail_usage("{}", listing.error);
  for (const std::string& name : names) {
    DictionaryReport report{.name = name, .status = PublishStatus::Leftover};
    if (prune) {
      report.attempt([&] { prune_dictionary(project, name); });
      report.status = report.error.empty() ? PublishStatus::Pruned : PublishStatus::Failed;
    }
    progress.add(report);
  }
}

Exit load_and_publish(Invocation& invocation, const Selection& selection) {
  const PublishOptions publish = publish_options(invocation);
  const RunOptions run = run_options(invocation, RunOptions::Depth::Load);
  Workspace& workspace = invocation.workspace();
  Progress progress(invocation.json());
  progress.keep_journal(workspace.project);
  const Strings due = transforms_still_due(workspace.project, selection.transforms);
  progress.expect(due, selection.dictionaries);
  run_transforms(workspace, due, run, [&](const TransformReport& report) {
    note_for_retry(workspace.project, report);
    progress.add(report);
  });
  publish_all(workspace, selection.dictionaries, publish, progress);
  const bool prune = invocation.has("prune");
  if (selection.leftovers || prune) tend_leftovers(workspace.project, prune, progress);
  return progress.finish();
}

}  // namespace dimsmith::cli
