#pragma once

#include <string>

#include "cli/running.h"

namespace dimsmith::cli {

/// Runs it, publishes after each step if it `publishes`, and prints what happened.
Exit run_job(Invocation& invocation, const std::string& job, bool publishes);

/// `run`, or else `load`, of a job or of transforms. With no names it refuses to run a job's
/// transforms without their job.
Exit run_named(Invocation& invocation, bool publishes);

}  // namespace dimsmith::cli
