#pragma once

#include "convert/new_project.h"

namespace dimsmith {

/// Adds a dictionary for each one in a file of ClickHouse's dictionary XML.
void convert_dictionary_xml(const fs::path& file, NewProject& project);

}  // namespace dimsmith
