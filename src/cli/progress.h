#pragma once

#include <map>
#include <mutex>

#include "cli/command.h"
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

  /// Says what is to come, so that an interrupt can name it.
  void expect(const Strings& transforms, const Strings& dictionaries);
  void add(const TransformReport& report);
  void add(const DictionaryReport& report);
  /// A dictionary that is left as it is, because its transform failed.
  void skip(const std::string& dictionary, const std::string& transform);
  bool has_failed(const std::string& transform);

  Exit finish();

 private:
  void show(const TransformReport& report);
  Exit interrupt();

  bool json_;
  std::recursive_mutex mutex_;
  RunReport report_;
  std::map<size_t, TransformReport> held_back_;  ///< By place, until those before have come.
  Strings transforms_to_come_;
  Strings dictionaries_to_come_;
  bool finished_ = false;
};

}  // namespace dimsmith::cli
