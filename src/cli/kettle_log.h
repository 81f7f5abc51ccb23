#pragma once

#include <string>

#include "base/files.h"
#include "base/time.h"

namespace dimsmith::cli {

/// From now on results and the log are lines with the time in `zone`, as far as Kettle's `level`
/// shows them. Errors go to stderr and the rest to stdout, or under --json all to stderr. Unless
/// `file` is empty, all are added to it too. Throws if it cannot be opened.
void log_as_kettle(const std::string& level, const fs::path& file, const Zone& zone, bool json);

}  // namespace dimsmith::cli
