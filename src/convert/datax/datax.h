#pragma once

#include "convert/new_project.h"

namespace dimsmith {

/// Adds the transform that a DataX or DataWorks job becomes.
void convert_datax_job(const fs::path& file, NewProject& project);

}  // namespace dimsmith
