#pragma once

#include <string>
#include <string_view>

namespace dimsmith::odbc {

/// Throws an Error for text that is not UTF-8.
std::u16string to_utf16(std::string_view text);
/// Replaces `out`. Gives false for half of a surrogate pair.
bool from_utf16(std::u16string_view text, std::string& out);

}  // namespace dimsmith::odbc
