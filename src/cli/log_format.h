#pragma once

#include "cli/invocation.h"

namespace dimsmith::cli {

/// Puts --quiet, --verbose and --log-format into force. Call it once, before any thread logs.
void set_up_logging(const Invocation& invocation);
bool logs_json();

}  // namespace dimsmith::cli
