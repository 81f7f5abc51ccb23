#pragma once

#include <map>
#include <string>
#include <string_view>

namespace dimsmith::kettle {

/// Reads the text of a Java .properties file.
std::map<std::string, std::string> parse_properties(std::string_view text);

/// The character at `at`, which follows a backslash in Java or JavaScript. Moves `at` to its end.
std::string unescaped(std::string_view text, size_t& at);

/// Undoes Kettle's `Encrypted HEX`; other text is given back. No message shows the text.
std::string decrypted(std::string_view text);

}  // namespace dimsmith::kettle
