#pragma once

#include <string>
#include <vector>

#include "engine/engine.h"
#include "transform/layout.h"

/// Pieces of the engine's SQL that the steps of a load share. Rows pass between the steps as
/// SELECTs whose columns have their slots' aliases, and the stored types made Nullable, so that
/// equal values hash alike wherever they come from.
namespace dimsmith {

/// A FROM expression for `table` whose columns are named v0, v1, ...
std::string by_position(const Table& table);
std::string raw_column(size_t position);

template <typename Slots>
Strings aliases_of(const Slots& slots) {
  return spell_each(slots, [](const Slot& slot) { return slot.alias; });
}

/// `value`, of type `from`, as the slot stores it. -0 becomes 0, and every NaN the same one.
std::string stored_form(const std::string& value, const Type& from, const Slot& slot);
std::string null_of(const Type& type);
/// A UInt64. That is enough where a hash is only ever compared with one other.
std::string short_hash(const Strings& values);
/// The key's columns, for GROUP BY and IN.
Strings key_of(const Layout& layout);
/// A key for a message: "id = 7", or "(shelf, slot) = ('m', 1)".
std::string shown_key(const Layout& layout, const Strings& values);
/// An Int64 of microseconds, or NULL.
std::string micros_of(const std::string& value, const Type& type);

/// A table's rows, read into the engine.
struct StoredRows {
  Table table;
  std::string select;  ///< Gives the slots as they will be after the DDL.
};

/// Rows that just one statement will read need not be copied, if they are on the engine's server.
enum class Reads { Many, One };

StoredRows read_slots(const Engine& engine, Target& target, const TableName& table,
                      const std::vector<Slot>& slots, const Filter& filter,
                      Reads reads = Reads::Many);
/// A dimension's versions. That leaves out its unknown rows: those with a tk under 1, a NULL in the
/// key, or neither a start nor an end.
StoredRows read_versions(const Engine& engine, Target& target, const Layout& layout,
                         const Filter& filter, Reads reads = Reads::Many);
/// Its open versions, of which only the tk, the flag and the fields are sure to be read.
StoredRows read_open_values(const Engine& engine, Target& target, const Layout& layout,
                            Reads reads = Reads::Many);
/// Picks at least the rows whose `key` columns are among those that the SELECT `keys` gives, in
/// their types after the DDL. It picks all rows if that is empty.
Filter among_keys(Engine& engine, const std::vector<Slot>& key, const std::string& keys);
/// Of an integer column; 0 if it has none, or does not exist yet.
int64_t highest_value(Target& target, const TableName& table, const Slot& slot);
std::string is_unknown_row(const Layout& layout);
/// 1 for a set flag, 0 for a cleared one, 2 for NULL; and the value that means set or cleared.
std::string flag_state(const Layout& layout);
std::string flag_value(const Layout& layout, const std::string& is_set);

/// Rows for a target: a SELECT of these slots' aliases, in their stored types.
struct RowSet {
  std::vector<Slot> slots;
  std::string select;

  /// The engine must outlive the result.
  Rows rows(Engine& engine) const;
  /// The same rows with only these of their slots.
  RowSet only(std::vector<Slot> wanted) const;
};

}  // namespace dimsmith
