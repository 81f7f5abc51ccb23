#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "data/schema.h"
#include "dictionary/comparison.h"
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

struct CopiedTable {
  std::string name;
  Counts counts;
  uint64_t rejected = 0;
  std::string rejects_file;  ///< Empty if none was written.
};

struct TransformReport : Attempted {
  std::string name;
  Schema columns;  ///< Of its SELECT.
  Counts counts;
  double seconds = 0;
  Strings ddl;  ///< Of a plan, like the examples.
  std::vector<ChangedKey> examples;
  std::optional<std::vector<CopiedTable>> copied;  ///< Of a <table> target.
  size_t place = 0;                                ///< In its run's order, from 0.
  std::optional<Repair> repair;                    ///< Of undo and erase, in place of the counts.
};

enum class PublishStatus { Unchanged, Written, Reloaded, Failed, Leftover, Pruned, Planned };

/// What a publish would do to one config.
struct ConfigPlan {
  std::string server;  ///< A <publish>'s connection; empty for the file in generated/.
  std::string layout;
  std::string layout_reason;
  std::string published;  ///< XML or DDL as last published, with stars for secrets; empty if none.
  std::string planned;    ///< The same for the next publish. Equal texts mean no change.
  /// Why the server could not be asked. Then `planned` is for the version that it last had.
  std::string unreachable;
  /// Why the publish would fail there. `planned` is empty if no config is possible.
  std::string refusal;
  std::optional<Comparison> comparison;  ///< If it was asked for, and a config is possible.
};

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
  std::vector<ConfigPlan> configs;  ///< Of a plan: one for each <publish>, or one for generated/.
};

/// What `load`, `publish` and `run` did.
struct RunReport {
  std::vector<TransformReport> transforms;
  std::vector<DictionaryReport> dictionaries;
};

}  // namespace dimsmith
