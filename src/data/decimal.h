#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "data/type.h"

/// Decimals between text and the little-endian scaled integers that the Native format holds.
namespace dimsmith::decimal {

size_t width(const Type& type);

/// Appends width() bytes, or returns false if `type` cannot hold the number exactly.
bool parse(std::string_view text, const Type& type, std::string& out);

/// Appends the number with all of its scale's digits.
void format(std::string_view bytes, int scale, std::string& out);

}  // namespace dimsmith::decimal
