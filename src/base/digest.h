#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace dimsmith {

std::string to_hex(std::string_view bytes);
std::string sha256_hex(std::string_view bytes);
std::string hmac_sha256_hex(std::string_view key, std::string_view message);
/// That many unguessable bytes, in hex.
std::string random_hex(size_t bytes);

}  // namespace dimsmith
