#pragma once

#include <string>

#include "pipeline/report.h"

namespace dimsmith::cli {

/// A run at a glance, for stdout on a terminal. Empty if there is nothing to sum up.
std::string summary_table(const RunReport& report);

}  // namespace dimsmith::cli
