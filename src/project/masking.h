#pragma once

#include <string_view>
#include <vector>

namespace dimsmith {

/// For each byte of a project file, whether it may belong to a secret: the value of an attribute
/// named like a password or token, a <header>'s value, a URL's password or query, a variable's
/// default, or a comment.
/// Unless the file is `well_formed`, nothing says where a value ends, so the rest of its line goes
/// with it.
std::vector<bool> find_secrets(std::string_view text, bool well_formed);

}  // namespace dimsmith
