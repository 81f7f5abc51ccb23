#pragma once

#include <string>
#include <string_view>

namespace dimsmith {

/// The lines that differ, after "- " or "+ ", with two equal lines around them and "  ..." in
/// place of the others. Empty for equal texts.
std::string line_diff(std::string_view before, std::string_view after);

}  // namespace dimsmith
