#include "cli/invocation.h"

#include "base/error.h"

namespace dimsmith::cli {

std::optional<std::string> Invocation::value(const std::string& option) const {
  if (!has(option)) return std::nullopt;
  return options.at(option).back();
}

std::vector<std::pair<std::string, std::string>> Invocation::pairs(
    const std::string& option) const {
  std::vector<std::pair<std::string, std::string>> found;
  for (const std::string& each : has(option) ? options.at(option) : Strings()) {
    const size_t equals = each.find('=');
    if (equals == 0 || equals == std::string::npos) fail_usage("--{} takes NAME=VALUE", option);
    found.emplace_back(each.substr(0, equals), each.substr(equals + 1));
  }
  return found;
}

Project::Parameters Invocation::parameters() const {
  Project::Parameters found;
  for (const auto& [name, value] : pairs("param")) found[name] = value;
  return found;
}

const Project& Invocation::project() {
  if (project_) return *project_;
  if (value("env") == "") fail_usage("--env takes the name of an <environment>");
  project_ = std::make_unique<Project>(folder(), parameters(), reads_environment,
                                       value("env").value_or(""));
  // SQLite makes the default warehouse.db, but not its folder.
  if (has("env") && !fs::exists(project_->output_folder())) make_folder(project_->output_folder());
  return *project_;
}

Workspace& Invocation::workspace() {
  if (!workspace_) workspace_ = std::make_unique<Workspace>(project());
  return *workspace_;
}

}  // namespace dimsmith::cli
