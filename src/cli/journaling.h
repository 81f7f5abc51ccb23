#pragma once

#include <optional>

#include "pipeline/report.h"
#include "project/project.h"
#include "snapshot/journal.h"

namespace dimsmith::cli {

/// Writes a command's results to the journal, between open() and close(). Nothing here throws: a
/// journal that cannot be written costs one warning. It is for one thread at a time.
class Journaling {
 public:
  void open(const Project& project);
  void close();

  /// If the process dies before it adds them, these count as failed.
  void expect(const Strings& transforms, const Strings& dictionaries);
  void expect_job(const std::string& name);

  void add(const TransformReport& report);
  void add(const DictionaryReport& report);
  /// Does nothing unless a job is expected.
  void end_job(const std::string& error);

 private:
  void write(const std::function<void()>& step);

  std::optional<Journal> journal_;
  std::optional<RunMarker> marker_;
  std::optional<RunMarker> job_marker_;
  std::string job_;
  Stopwatch job_age_;
  bool has_warned_ = false;
};

}  // namespace dimsmith::cli
