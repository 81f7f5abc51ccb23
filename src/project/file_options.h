#pragma once

#include <utility>
#include <vector>

#include "project/model.h"

/// What a source's attributes and the flags of `import` say about a file. A bad value is an Error.
namespace dimsmith {

const Strings& file_formats();
/// The format that the name of a source's file or URL tells, under any `.gz` or `.zst`; or nothing.
std::string file_format_of(const Source& source);
/// Whether its files state their columns' types.
bool is_typed_format(std::string_view format);
/// The options that mean nothing for a format, each with the reason.
std::vector<std::pair<std::string, std::string>> options_without_use(const std::string& format);

Zone zone_named(const std::string& name);
char delimiter_of(const std::string& value);
char decimal_mark_of(const std::string& value);
size_t line_count_of(const std::string& value);
DateOrder date_order_of(const std::string& pattern);

}  // namespace dimsmith
