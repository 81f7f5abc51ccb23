#pragma once

#include <functional>
#include <string>

#include "pipeline/report.h"
#include "pipeline/workspace.h"

namespace dimsmith {

struct Finding : Attempted {
  std::string kind;  ///< "transform", "dictionary", "job" or "connection".
  std::string name;
};

/// Tries all that these need without reading a table's rows or writing anything: each source, the
/// SELECT, the target and its columns, and each server that is published to.
void check_project(Workspace& workspace, const Strings& transforms, const Strings& dictionaries,
                   const Strings& jobs, const std::function<void(const Finding&)>& found);

}  // namespace dimsmith
