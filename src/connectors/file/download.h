#pragma once

#include "project/model.h"

namespace dimsmith {

/// "https://host:port".
std::string server_of(const Download& from);

/// Writes the whole body of a successful answer into a new file, or throws an Error that shows no
/// part of the URL but its server. It follows redirects, and sends the headers and the credentials
/// only to the first server.
void download(const Download& from, const fs::path& file);

}  // namespace dimsmith
