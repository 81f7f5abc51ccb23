#pragma once

#include <string>
#include <vector>

#include "transform/row_sql.h"

namespace dimsmith {

/// One key's rows in a table, with every column that the table has.
struct KeyRows {
  std::vector<Slot> slots;  ///< The first is the row's id.
  StoredRows rows;
  uint64_t count = 0;
};

/// A SELECT of the key that a user typed, a text for each part. Throws an Error of cause Usage if
/// the parts are too few, too many, or not of the key's types.
std::string typed_key(Engine& engine, const Layout& layout, const Strings& parts);

/// The rows of `table` that have that key. `slots` include the key's, under the layout's aliases.
KeyRows read_key(Engine& engine, Target& target, const Layout& layout, const TableName& table,
                 std::vector<Slot> slots, const std::string& key);

/// The same for a dimension's own table, in order of time.
KeyRows read_key_versions(Engine& engine, const DimensionTable& table, const Layout& layout,
                          const std::string& key);

}  // namespace dimsmith
