#include "cli/running.h"

#include "base/error.h"
#include "pipeline/load.h"
#include "pipeline/prune.h"
#include "transform/dimension_table.h"

namespace dimsmith::cli {
namespace {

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

}  // namespace

Selection Selection::of(const Project& project, const Strings& names) {
  Selection all{project.transform_names(), project.dictionary_names(), names.empty()};
  if (names.empty()) return all;
  Strings known = all.transforms;
  known.insert(known.end(), all.dictionaries.begin(), all.dictionaries.end());
  for (const std::string& name : names) {
    if (has(known, name)) continue;
    fail_usage("there is no transform or dictionary '{}'{}", name, did_you_mean(name, known));
  }
  Strings needed = names;
  std::erase_if(all.dictionaries, [&](const std::string& name) {
    const std::string& from = project.dictionary(name).from;
    if (has(names, name)) needed.push_back(from);
    return !has(names, name) && !has(names, from);
  });
  std::erase_if(all.transforms, [&](const std::string& name) { return !has(needed, name); });
  return all;
}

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

PublishOptions publish_options(const Invocation& invocation) {
  return {invocation.has("allow-deletes"), invocation.has("allow-drop"), invocation.has("adopt"),
          invocation.has("prune")};
}

void publish_all(Workspace& workspace, const Strings& dictionaries, const PublishOptions& options,
                 Progress& progress, decltype(publish_dictionary) step) {
  for (const std::string& name : dictionaries) {
    DictionaryReport report{.name = name};
    std::string from;
    report.attempt([&] {
      from = workspace.project.dictionary(name).from;
      if (!progress.has_failed(from)) report = step(workspace, name, options);
    });
    progress.has_failed(from) ? progress.skip(name, from) : progress.add(report);
  }
}

Exit load_and_publish(Invocation& invocation, const Selection& selection) {
  const PublishOptions publish = publish_options(invocation);
  const RunOptions run{.time = load_time(invocation), .allow_deletes = publish.allow_deletes};
  Workspace& workspace = invocation.workspace();
  Progress progress(invocation.json());
  progress.expect(selection.transforms, selection.dictionaries);
  run_transforms(workspace, selection.transforms, run,
                 [&](const TransformReport& report) { progress.add(report); });
  publish_all(workspace, selection.dictionaries, publish, progress);
  const bool prune = invocation.has("prune");
  if (selection.leftovers || prune) tend_leftovers(workspace.project, prune, progress);
  return progress.finish();
}

}  // namespace dimsmith::cli
