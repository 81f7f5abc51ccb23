#pragma once

#include <string>
#include <vector>

#include "project/model.h"

/// What `jobs/*.xml` say, as plain structs like those of model.h.
namespace dimsmith {

struct JobStep {
  enum class Kind { Transforms, Job, Sql, Test, Log, Pass, Succeed, Abort };
  /// In place of a step's index: the path ends here.
  static constexpr size_t kEnd = SIZE_MAX;

  Kind kind = Kind::Pass;
  std::string name;  ///< May be empty.
  Strings transforms;
  std::string job;
  std::string connection;           ///< Empty for the embedded default.
  std::vector<SqlText> statements;  ///< Of a test: its condition.
  std::string message;

  /// The steps to follow in turn, by index, with `always` and the next one in the file worked in.
  /// Neither is empty.
  std::vector<size_t> on_success;
  std::vector<size_t> on_failure;
  bool all_decide = false;  ///< Otherwise the last path does.
  std::string origin;
};

struct JobDefinition {
  std::string name;
  std::vector<JobStep> steps;  ///< It starts with the first, and each can be reached.
  std::string origin;
};

}  // namespace dimsmith
