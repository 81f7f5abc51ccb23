#include "cli/following.h"

#include <algorithm>
#include <mutex>

#include "base/error.h"
#include "base/log.h"
#include "cli/report_text.h"
#include "pipeline/claims.h"
#include "pipeline/follow.h"

namespace dimsmith::cli {
namespace {

/// Logs and records each batch, and keeps the sums for the report at the end.
class Totals {
 public:
  Totals(const Project& project, const Strings& transforms) : followed_(transforms) {
    journal_.open(project);
    journal_.expect(followed_, {});
    for (const std::string& name : transforms) totals_.transforms.push_back({.name = name});
  }

  void add(const TransformReport& batch) {
    const std::lock_guard lock(mutex_);
    TransformReport& total = *find_named(totals_.transforms, batch.name);
    static_cast<Attempted&>(total) = batch;
    total.counts += batch.counts;
    total.seconds += batch.seconds;
    for (const CopiedTable& table : batch.copied.value_or(std::vector<CopiedTable>())) {
      if (!total.copied) total.copied.emplace().push_back({table.name});
      CopiedTable& sum = total.copied->front();
      sum.counts += table.counts;
      sum.rejected += table.rejected;
      if (table.rejected > 0) sum.rejects_file = table.rejects_file;
    }
    journal_.add(batch);
    if (!batch.error.empty()) std::erase(followed_, batch.name);
    journal_.expect(followed_, {});
    if (batch.error.empty()) return log::info("{}", trim(to_text(batch)));
    log::warn("transform '{}' has stopped: {}", batch.name, batch.error);
  }

  void add(const DictionaryReport& report) {
    const std::lock_guard lock(mutex_);
    journal_.add(report);
    DictionaryReport* last = find_named(totals_.dictionaries, report.name);
    (last != nullptr ? *last : totals_.dictionaries.emplace_back()) = report;
    if (report.error.empty()) return log::info("{}", trim(to_text(report)));
    log::warn("dictionary '{}': {}", report.name, report.error);
  }

  /// No batch is counted after this.
  Exit finish(Progress& progress, size_t first_place) {
    mutex_.lock();
    journal_.close();
    for (TransformReport& report : totals_.transforms) {
      report.place = first_place++;
      progress.add(report);
    }
    for (const DictionaryReport& report : totals_.dictionaries) progress.add(report);
    return progress.finish();
  }

 private:
  std::mutex mutex_;
  RunReport totals_;
  Strings followed_;  ///< Those that have not stopped.
  Journaling journal_;
};

}  // namespace

Exit follow(Invocation& invocation, Selection selection) {
  if (invocation.has("at")) fail_usage("--at cannot go with --follow");
  const Project& project = invocation.project();
  Strings followed = selection.transforms;
  std::erase_if(followed, [&](const auto& name) { return !project.transform(name).has_topic(); });
  if (followed.empty()) fail_usage("--follow needs a transform that reads a topic");
  for (const std::string& name : followed) {
    std::erase(selection.transforms, name);
    for (const std::string& dictionary : dictionaries_showing(project, name))
      std::erase(selection.dictionaries, dictionary);
  }
  const PublishOptions publishing = publish_options(invocation);
  const RunOptions options = run_options(invocation, RunOptions::Depth::Load);
  Workspace& workspace = invocation.workspace();
  Progress progress(invocation.json());
  progress.keep_journal(project);
  progress.expect(selection.transforms, selection.dictionaries);
  size_t reported = 0;
  run_transforms(workspace, selection.transforms, options, [&](const TransformReport& report) {
    progress.add(report);
    ++reported;
  });
  publish_all(workspace, selection.dictionaries, publishing, progress);
  workspace.results.clear();

  progress.close_journal();  // It gets each batch, and not their sums.
  Totals totals(project, followed);
  report_interrupts_with([&] { return totals.finish(progress, reported); });
  follow_topics(workspace, followed, options, publishing,
                {[&](const TransformReport& report) { totals.add(report); },
                 [&](const DictionaryReport& report) { totals.add(report); }});
  finish(totals.finish(progress, reported));
}

}  // namespace dimsmith::cli
