#pragma once

#include <vector>

#include "pipeline/schedule.h"
#include "project/project.h"

namespace dimsmith {

/// Where a transform with a target writes.
const Connection& target_of(const Project& project, const Transform& transform);

/// The same for connections to one database, as far as their URLs tell.
std::string database_of(const Connection& connection);

/// What keeps a transform from running beside those that it reads or could get in the way of.
std::vector<Claim> claims_of(const Project& project, const Transform& transform);

/// Those whose rows change with that transform's target.
Strings dictionaries_showing(const Project& project, const std::string& transform);

}  // namespace dimsmith
