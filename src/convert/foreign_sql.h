#pragma once

#include <string>
#include <string_view>

#include "base/text.h"

/// Just enough of SQL's spelling to take other tools' fragments of it apart, and to write names as
/// a person would. A `scheme` is that of a connection's URL.
namespace dimsmith {

/// Of the same length, with each character of a quoted text or name replaced by its quote mark, and
/// comments and white space by spaces.
std::string without_quoted_text(std::string_view sql);

/// The trimmed parts between the separators that are outside quotes and brackets.
Strings split_outside_brackets(std::string_view sql, char separator);

/// The name that `sql` is, as the database keeps it; empty for a constant or an expression.
std::string identifier_in(std::string_view sql, std::string_view scheme);

/// Quoted only if it may have to be.
std::string name_in_sql(std::string_view name, std::string_view scheme);

/// An item of a SELECT list.
struct SelectItem {
  SelectItem(const std::string& sql, std::string_view scheme);

  std::string value;  ///< Without AS and what follows.
  std::string name;   ///< Empty if it cannot be told.
  bool is_column;     ///< It is nothing but that name.

  bool is_star() const { return value.ends_with('*'); }
  /// False if `value` may end in an alias without AS.
  bool takes_alias() const;
};

std::vector<SelectItem> items_in(std::string_view list, std::string_view scheme);
/// A star if they cannot be told.
std::vector<SelectItem> items_selected_by(std::string_view query, std::string_view scheme);

}  // namespace dimsmith
