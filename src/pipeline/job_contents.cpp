#include "pipeline/job_contents.h"

namespace dimsmith {

JobContents::JobContents(const Project& project, const std::string& job) : jobs{job} {
  for (size_t i = 0; i < jobs.size(); ++i) {
    for (const JobStep& step : project.job(jobs[i]).steps) {
      steps.push_back(&step);
      if (!step.job.empty() && !has(jobs, step.job)) jobs.push_back(step.job);
      for (const std::string& name : step.transforms) {
        if (!has(transforms, name)) transforms.push_back(name);
      }
    }
  }
}

Strings outermost_jobs(const Project& project) {
  Strings outermost = project.job_names();
  for (const std::string& name : project.job_names()) {
    for (const JobStep& step : project.job(name).steps) std::erase(outermost, step.job);
  }
  return outermost;
}

}  // namespace dimsmith
