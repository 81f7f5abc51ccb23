#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/text.h"
#include "pipeline/workspace.h"

namespace dimsmith::cli {

/// A parsed command line, and the project that it points at.
class Invocation {
 public:
  Strings arguments;
  /// The values of each option that was given; a switch has one empty value.
  std::map<std::string, Strings> options;
  bool reads_environment = true;  ///< For the project's variables.

  bool has(const std::string& option) const { return options.contains(option); }
  std::optional<std::string> value(const std::string& option) const;
  /// Each NAME=VALUE of an option that may repeat.
  std::vector<std::pair<std::string, std::string>> pairs(const std::string& option) const;
  Project::Parameters parameters() const;
  bool json() const { return has("json"); }

  fs::path folder() const { return value("directory").value_or("."); }
  /// Both are made on first use.
  const Project& project();
  Workspace& workspace();

 private:
  std::unique_ptr<Project> project_;
  std::unique_ptr<Workspace> workspace_;
};

}  // namespace dimsmith::cli
