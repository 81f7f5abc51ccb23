#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/files.h"

namespace dimsmith {

constexpr const char* kSettingsFile = "dimsmith.xml";

/// The XML files of a folder, in order. A dangling link counts, so that it is reported.
std::vector<fs::path> xml_files(const fs::path& folder);
/// The folder's `dimsmith.xml` in the letter case that it has. It need not exist.
fs::path settings_file_of(const fs::path& folder);

/// Writes these texts by their paths within `folder`, then calls `finish`. If any of that fails, or
/// one of the files exists, it leaves none.
void write_new_files(const fs::path& folder, const std::map<std::string, std::string>& files,
                     const std::function<void()>& finish = {});

}  // namespace dimsmith
