#pragma once

#include <vector>

#include "connectors/file/file_rules.h"

namespace dimsmith {

/// For each of a file's column names, the declared or earlier column that it is, or null. Letter
/// case counts only where it tells two apart. Throws an Error if a name repeats, or if the file
/// lacks a declared column. With `sparse`, it may lack a Nullable one, unless that looks misspelt.
std::vector<const Column*> match_declared(const Strings& names, const FileRules& rules,
                                          bool sparse);

/// For each of a file's column names, its position among those of the file `first_file`. Throws an
/// Error unless both have the same columns. With `sparse`, it may lack some.
std::vector<size_t> match_files(const Strings& names, const Strings& first_names,
                                const std::string& first_file, bool sparse);

/// The columns of a file that is so empty that it names none.
Schema columns_without_a_file(const FileRules& rules);

}  // namespace dimsmith
