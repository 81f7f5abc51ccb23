#pragma once

#include "cli/running.h"

namespace dimsmith::cli {

/// Runs the transforms without a topic once, and then follows the others until a signal comes.
Exit follow(Invocation& invocation, Selection selection);

}  // namespace dimsmith::cli
