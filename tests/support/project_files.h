#pragma once

#include <map>
#include <string>

#include "project/project.h"

namespace dimsmith::test {

/// Contents by relative path.
using Files = std::map<std::string, std::string>;

/// Reads those files as a project. Their folder is gone on return.
Project open_project(const Files& files, const Project::Parameters& parameters = {});
/// The usage error that opening them gives, or nothing.
std::string problem_with(const Files& files);

}  // namespace dimsmith::test
