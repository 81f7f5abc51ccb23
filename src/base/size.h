#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace dimsmith {

/// The bytes in "500MB", "1.5 GiB" or "2g". K, M and G count in thousands, and Ki, Mi and Gi in
/// 1024s.
std::optional<uint64_t> parse_size(std::string_view text);

}  // namespace dimsmith
