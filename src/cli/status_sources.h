#pragma once

#include "cli/invocation.h"
#include "server/status_sources.h"

namespace dimsmith::cli {

/// Each reads the project anew, with that command line's options.
StatusSources status_sources(const Invocation& invocation);

}  // namespace dimsmith::cli
