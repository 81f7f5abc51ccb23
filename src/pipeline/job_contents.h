#pragma once

#include <string>
#include <vector>

#include "project/job.h"
#include "project/project.h"

namespace dimsmith {

/// All that a job may run, with its nested jobs, whichever way its steps go.
struct JobContents {
  JobContents(const Project& project, const std::string& job);

  Strings jobs;  ///< Itself first.
  Strings transforms;
  std::vector<const JobStep*> steps;
};

/// The jobs that no other job runs.
Strings outermost_jobs(const Project& project);

}  // namespace dimsmith
