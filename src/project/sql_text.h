#pragma once

#include <string_view>
#include <vector>

#include "project/variables.h"

namespace dimsmith {

/// Splits a user's SQL into text and values, by the quotes and comments of that URL scheme's
/// dialect. A string literal that holds variables becomes one value, and a comment is left alone.
/// Closing semicolons and line comments are dropped. Throws for a second statement, for no
/// statement, and for a variable in a place where it could not stay a value.
std::vector<SqlText::Piece> split_sql(const LocatedText& sql, std::string_view scheme,
                                      Variables& variables);

/// The same for one or more statements with `delimiter` between.
std::vector<std::vector<SqlText::Piece>> split_statements(const LocatedText& sql,
                                                          std::string_view scheme,
                                                          Variables& variables, std::string_view delimiter = ";");

}  // namespace dimsmith
