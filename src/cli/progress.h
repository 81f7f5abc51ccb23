#pragma once

#include <map>
#include <mutex>

#include "cli/command.h"
#include "cli/journaling.h"
#include "pipeline/job_run.h"
#include "pipeline/report.h"

namespace dimsmith::cli {

/// Collects a run's results. It prints each in its turn, or all as one object under --json, and
/// while it lives Ctrl-C reports what was and was not done.
class Progress {
 public:
  explicit Progress(bool json);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// From now on the results also go to that project's journal, or no longer do.
  void keep_journal(const Project& project);
  void close_journal();

  /// Says what is to come, so that an interrupt can name it. A job says so for each step.
  void expect(const Strings& transforms, const Strings& dictionaries);
  void add(const TransformReport& report);
  void add(const DictionaryReport& report);
  /// A dictionary that is left as it is, because its transform failed.
  void skip(const std::string& dictionary, const std::string& transform);
  bool has_failed(const std::string& transform);

  /// From now on the job's result, not each transform's, gives the exit code.
  void expect_job(const std::string& name);
  void start(const StepReport& step);
  void add(const StepReport& step);
  void end_job(const Attempted& result);

  Exit finish();

 private:
  void show(const TransformReport& report);
  void show_those_due();
  Exit interrupt();
  Exit exit_code() const;

  bool json_;
  std::recursive_mutex mutex_;
  RunReport report_;
  std::map<size_t, TransformReport> held_back_;  ///< By place, until those before have come.
  size_t first_expected_ = 0;  ///< Where those of the latest expect() start in the report.
  Strings transforms_to_come_;
  Strings dictionaries_to_come_;
  std::string job_;
  Attempted job_result_;
  std::vector<StepReport> steps_;
  std::vector<StepReport> open_steps_;  ///< The outermost first.
  Journaling journal_;
  bool finished_ = false;
};

}  // namespace dimsmith::cli
