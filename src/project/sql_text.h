#pragma once

#include <string_view>
#include <vector>

#include "project/variables.h"

namespace dimsmith {

/// Splits a user's SQL into text and values, by the quotes and comments of that URL scheme's
/// dialect. A string literal that holds variables becomes one value, and a comment is left alone.
/// Closing semicolons and line comments are dropped. Throws for a second statement, for no
/// statement, and for a variable in a place where it could not stay a value.
/// A variable that `queried` names becomes a piece that waits for its value.
std::vector<SqlText::Piece> split_sql(const LocatedText& sql, std::string_view scheme,
                                      Variables& variables, const Strings& queried = {});

/// The same for one or more statements with `delimiter` between.
std::vector<std::vector<SqlText::Piece>> split_statements(const LocatedText& sql,
                                                          std::string_view scheme,
                                                          Variables& variables,
                                                          std::string_view delimiter = ";");

struct SqlToken {
  enum class Role { Space, Comment, Literal, Quoted, Word, Other };

  Role role;
  std::string text;
  int depth = 0;  ///< How many brackets are open around it.

  bool is_name() const;
  /// Without its quotes.
  std::string name() const;
  /// Whether it is that lower-case word or sign, outside all brackets.
  bool is(std::string_view word) const { return depth == 0 && equals_ignoring_case(text, word); }
};

/// All of `sql`, in that dialect.
std::vector<SqlToken> tokens_of(std::string_view sql, std::string_view scheme);

/// Whether the whole of a SELECT has an ORDER BY, and no limit on its rows.
bool is_sorted_without_limit(const std::vector<SqlToken>& select);

}  // namespace dimsmith
