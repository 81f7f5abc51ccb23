#pragma once

#include <vector>

#include "data/schema.h"

namespace dimsmith {

/// For each of a file's column names, the declared column that it is, or null. Letter case counts
/// only where it tells two apart. Throws an Error if a name repeats, or if the file lacks a
/// declared column. With `sparse`, it may lack a Nullable one, unless that looks misspelt.
std::vector<const Column*> match_declared(const Strings& names, const Schema& declared,
                                          bool sparse);

}  // namespace dimsmith
