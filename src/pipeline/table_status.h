#pragma once

#include <optional>

#include "pipeline/report.h"
#include "project/project.h"

namespace dimsmith {

/// What a dimension's records say.
struct TableStatus : Attempted {
  std::string name;                 ///< The transform's.
  std::optional<Micros> load_time;  ///< Of the latest load that stands.
  std::string action;               ///< Of the newest record, like the next two; empty if none.
  Micros finished = 0;
  Counts counts;
};

/// Needs no engine and writes nothing. A failure is in the result.
TableStatus table_status(const Project& project, const Transform& transform);

/// Whether a record after that one changed any of the dimension's rows.
bool changed_after(const Project& project, const Transform& transform, int64_t record);

}  // namespace dimsmith
