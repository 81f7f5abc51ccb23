#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "transform/counts.h"

namespace dimsmith {

struct TransformReport {
  std::string name;
  Counts counts;
  double seconds = 0;
  std::string error;  ///< Empty if it succeeded.
  bool bad_usage = false;
};

enum class PublishStatus { Unchanged, Written, Reloaded, Failed };

struct ServerReport {
  std::string name;
  PublishStatus status = PublishStatus::Failed;
  std::string error;
};

struct DictionaryReport {
  std::string name;
  PublishStatus status = PublishStatus::Failed;
  uint64_t rows = 0;
  std::vector<ServerReport> servers;
  std::string error;
  bool bad_usage = false;
};

/// What `load`, `publish` and `run` did.
struct RunReport {
  std::vector<TransformReport> transforms;
  std::vector<DictionaryReport> dictionaries;
};

}  // namespace dimsmith
