#pragma once

#include <functional>
#include <string>

#include "pipeline/load.h"
#include "project/job.h"

namespace dimsmith {

struct StepReport : Attempted {
  std::string job;
  std::string step;  ///< Its name, or else its "file:line".
  JobStep::Kind kind = JobStep::Kind::Pass;
  bool is_no = false;    ///< A test was false, or a <pass> followed what did not succeed.
  uint64_t changed = 0;  ///< Rows, by SQL.
  double seconds = 0;
};

/// What a job needs of the command that runs it.
struct JobHost {
  using Finished = std::function<void(const TransformReport&)>;
  /// Counts the statements as they succeed, and gives the number of rows that they changed.
  using RunSql = std::function<uint64_t(size_t& done)>;

  std::function<void(const StepReport&)> starting;
  std::function<void(const StepReport&)> finished;
  /// Runs the transforms as the command does outside a job, and tells of each.
  std::function<void(Workspace&, const Strings&, const RunOptions&, const Finished&)> load;
  /// Runs a step's SQL by calling that, or leaves it out.
  std::function<uint64_t(const JobStep&, const RunSql&)> sql;
};

/// Follows the job's steps, and gives its result. Before the first step it throws for any variable
/// that one of them would lack. Each step has its own load time, unless `keeps_time`.
Attempted run_job(const Workspace& workspace, const std::string& name, const RunOptions& options,
                  bool keeps_time, const JobHost& host);

/// Connects wherever the job's own steps run SQL, and tries its tests. Throws for a failure.
void check_job(const Workspace& workspace, const std::string& name);

}  // namespace dimsmith
