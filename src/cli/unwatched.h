#pragma once

#include <string_view>

#include "cli/command.h"
#include "pipeline/job_run.h"

/// What `run`, `load` and `publish` do when no one watches them: they report to the `serve` that
/// started them, or else post their own failure to the alerts.
namespace dimsmith::cli {

/// Call it before the project is opened.
void prepare_unwatched(Invocation& invocation, std::string_view command);

/// The outcome has all errors that were noted. A failure to report it is only a warning.
void note_error(std::string_view message);
void report_outcome(Exit code);

/// The functions below do nothing special unless `serve` started this process.

/// Leaves out those that an earlier attempt at this run has loaded. Call it just before they run.
Strings transforms_still_due(const Project& project, Strings names);
void note_for_retry(const Project& project, const TransformReport& report);
void note_for_retry(const StepReport& step);
/// Calls `run` unless an earlier attempt has, and gives its result.
uint64_t run_sql_once(const JobStep& step, const JobHost::RunSql& run);

}  // namespace dimsmith::cli
