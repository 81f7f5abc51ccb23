#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "convert/tag.h"

namespace dimsmith::kettle {

/// What the steps of one file do to their rows, as a graph that only grows. Steps build it through
/// Stream, and write_select() turns the part that a target needs into SQL.
///
/// SQL in it names a column by a mark, which stands for that column wherever it can be seen.
struct Plan {
  enum class Join {
    Inner,
    Left,
    Right,
    Full,
    Cross,
    Lookup,     ///< Left, where no row has several matches.
    AnyLookup,  ///< Left, taking any one match.
  };

  struct Node {
    enum class Kind { Source, Define, Window, Filter, Join, KeepOne, Group, Union };

    Kind kind = Kind::Source;
    std::string name;  ///< For a source or CTE: its table's or its step's.
    /// Earlier nodes. The columns of the first pass through, unless this is a Group or Union.
    std::vector<size_t> inputs;
    /// A filter's or join's condition; KeepOne's order; the table function of a source with no tag.
    std::string sql;
    Strings keys;  ///< Of KeepOne and Group.
    Join join = Join::Inner;
    Strings stars;               ///< Of a join of two open streams: each one's `*`.
    Tag source;                  ///< Without `name`, `row-number` and `empty`.
    std::vector<Tag> variables;  ///< Those that the source's SQL needs.

    bool only_adds_columns() const {
      return kind == Kind::Define || kind == Kind::Window ||
             (kind == Kind::Join && join >= Join::Lookup);
    }
  };

  struct Column {
    size_t home = 0;   ///< The node that makes it.
    std::string name;  ///< "*" for all that are not known by name.
    /// Over the columns of its home's input: for a join the second, for a union one for each. It is
    /// empty for a source's column, and for one that either side of a join may have.
    Strings sql;
    Strings except;  ///< Of a source's "*".
    bool may_be_text = false;
  };

  /// The column that a source's `row-number` adds.
  static constexpr std::string_view kRowNumber = "_row";

  size_t add(Node node);
  /// Gives its mark. A column that equals an earlier one in home, name and SQL is that one.
  std::string add(Column column);

  std::vector<Node> nodes;
  std::vector<Column> columns;
  std::string step;  ///< The one that is being converted. It names new nodes.
};

/// The columns that `sql` marks, once for each mark.
std::vector<size_t> marks_in(std::string_view sql);
std::string mark_of(size_t column);
bool is_mark(std::string_view sql);
/// `sql`, in brackets unless an operator can stand beside it as it is.
std::string operand(std::string_view sql);

constexpr char kMarkStart = '\x01';
constexpr char kMarkEnd = '\x02';

}  // namespace dimsmith::kettle
