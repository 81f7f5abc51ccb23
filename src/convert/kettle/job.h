#pragma once

#include "convert/kettle/variables.h"

namespace dimsmith::kettle {

/// Adds a job for a .kjb, with all that it runs, and gives the job's name.
///
/// `outer` and `parameters` are as Scope::enter() takes them. Throws for a file that cannot be
/// read; what cannot be translated becomes the project's refusals.
std::string convert_job(const fs::path& file, const Scope& outer, const Assignments& parameters,
                        NewProject& project);

/// The same for a .ktr, as a job of one step.
std::string convert_as_job(const fs::path& file, const Scope& outer, const Assignments& parameters,
                           NewProject& project);

/// For `dimsmith convert`.
void convert_kjb(const fs::path& file, NewProject& project);

}  // namespace dimsmith::kettle
