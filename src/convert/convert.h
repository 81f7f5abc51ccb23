#pragma once

#include "convert/new_project.h"

namespace dimsmith {

/// Adds what another tool's file becomes. Its extension says which tool's it is. Whatever is wrong
/// with the file becomes a refusal.
void convert_file(const fs::path& file, NewProject& project);

}  // namespace dimsmith
