#pragma once

#include <string>

#include "cli/report_text.h"

namespace dimsmith::cli {

/// Whole lines.
std::string to_text(const Comparison& comparison);
Json to_json(const Comparison& comparison);

}  // namespace dimsmith::cli
