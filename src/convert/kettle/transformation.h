#pragma once

#include "convert/kettle/step.h"

namespace dimsmith::kettle {

/// Adds a transform for each table that a .ktr writes, and gives their names in run order. Load
/// them in one run, so that all read their sources as they were before it. A file that writes no
/// table gives a transform without a target for each of its last steps. A file that comes out as it
/// did before adds nothing.
///
/// `outer` and `parameters` are as Scope::enter() takes them. Throws for a file that cannot be
/// read; what cannot be translated becomes the project's refusals.
Strings convert_transformation(const fs::path& file, const Scope& outer,
                               const Assignments& parameters, NewProject& project);

/// For `dimsmith convert`.
void convert_ktr(const fs::path& file, NewProject& project);

Ktr open_ktr(Conversion& conversion, const fs::path& file, const Scope& outer,
             const Assignments& parameters);
/// Converts each step that would run, after those that feed it.
void convert_steps(Ktr& ktr);

}  // namespace dimsmith::kettle
