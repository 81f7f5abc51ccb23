#pragma once

#include <string>
#include <string_view>

namespace dimsmith {

/// We put no secret into a message ourselves, but servers and libraries echo what they were sent.
/// Every log line and error therefore passes through redact(). Both functions are thread-safe.
void register_secret(std::string_view secret);
std::string redact(std::string_view text);

}  // namespace dimsmith
