#pragma once

#include <string>

#include <pugixml.hpp>

#include "base/files.h"

namespace dimsmith {

/// The bytes of another tool's file. Throws for one over 16 MiB.
std::string read_foreign_file(const fs::path& file);

/// The same, parsed. Throws for XML that is malformed or more than 100 elements deep. No message
/// shows the file's text, which may hold passwords.
pugi::xml_document read_foreign_xml(const fs::path& file, unsigned options = pugi::parse_default);

}  // namespace dimsmith
