#pragma once

#include <string>

#include "project/project.h"

namespace dimsmith {

/// The dictionaries that this project has published and no longer defines. Other projects may
/// publish to the same servers, so only the data folder can tell.
Strings leftover_dictionaries(const Project& project);

/// Removes a leftover's configs, where they are still the ones that we wrote, and then its
/// snapshots. Throws an Error if a server fails; running it again finishes the work.
void prune_dictionary(const Project& project, const std::string& name);

}  // namespace dimsmith
