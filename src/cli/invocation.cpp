#include "cli/invocation.h"

#include "base/error.h"

namespace dimsmith::cli {

std::optional<std::string> Invocation::value(const std::string& option) const {
  if (!has(option)) return std::nullopt;
  return options.at(option).back();
}

const Project& Invocation::project() {
  if (project_) return *project_;
  Project::Parameters parameters;
  for (const std::string& parameter : has("param") ? options.at("param") : Strings()) {
    const size_t equals = parameter.find('=');
    if (equals == 0 || equals == std::string::npos) fail_usage("--param takes NAME=VALUE");
    parameters[parameter.substr(0, equals)] = parameter.substr(equals + 1);
  }
  project_ = std::make_unique<Project>(folder(), parameters);
  return *project_;
}

Workspace& Invocation::workspace() {
  if (!workspace_) workspace_ = std::make_unique<Workspace>(project());
  return *workspace_;
}

}  // namespace dimsmith::cli
