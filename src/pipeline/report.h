#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "data/schema.h"
#include "transform/changed_key.h"
#include "transform/counts.h"

namespace dimsmith {

/// How a piece of work went whose failure does not end the command.
struct Attempted {
  std::string error;  ///< Empty if it succeeded.
  bool bad_usage = false;

  /// Runs a step unless an earlier one failed, and keeps its failure.
  void attempt(const std::function<void()>& step);
};

struct TransformReport : Attempted {
  std::string name;
  Schema columns;  ///< Of its SELECT.
  Counts counts;
  double seconds = 0;
  Strings ddl;  ///< Of a plan, like the examples.
  std::vector<ChangedKey> examples;
  std::optional<Repair> repair;  ///< Of undo and erase, in place of the counts.
};

enum class PublishStatus { Unchanged, Written, Reloaded, Failed, Leftover, Pruned };

struct ServerReport {
  std::string name;
  PublishStatus status = PublishStatus::Failed;
  std::string error;
};

struct DictionaryReport : Attempted {
  std::string name;
  PublishStatus status = PublishStatus::Failed;
  uint64_t rows = 0;
  std::vector<ServerReport> servers;
};

/// What `load`, `publish` and `run` did.
struct RunReport {
  std::vector<TransformReport> transforms;
  std::vector<DictionaryReport> dictionaries;
};

}  // namespace dimsmith
