#pragma once

#include <string>
#include <string_view>

namespace dimsmith::kettle {

/// Undoes Kettle's `Encrypted HEX`; other text is given back. No message shows the text.
std::string decrypted(std::string_view text);

}  // namespace dimsmith::kettle
