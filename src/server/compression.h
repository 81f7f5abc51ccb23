#pragma once

#include <string>
#include <string_view>

#include "server/http_service.h"

namespace dimsmith {

/// "zstd" or "gzip", whichever an Accept-Encoding header prefers; empty for no compression.
std::string accepted_encoding(std::string_view header);

/// A temporary file in one of those encodings, or null if it would save little.
SharedFile compress(const File& plain, std::string_view encoding);

}  // namespace dimsmith
