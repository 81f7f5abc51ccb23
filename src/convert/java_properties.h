#pragma once

#include <map>
#include <string>
#include <string_view>

namespace dimsmith {

/// The keys and values of a `.properties` text, as Java reads them, but in UTF-8. Of a key that
/// repeats, the last counts.
std::map<std::string, std::string> parse_java_properties(std::string_view text);

/// The character at `at`, which follows a backslash in Java or JavaScript. Moves `at` to its end.
std::string java_escape(std::string_view text, size_t& at);

}  // namespace dimsmith
