#pragma once

#include <optional>
#include <string>
#include <vector>

#include "transform/dimension_table.h"

namespace dimsmith {

/// A column of a table that a load reads and writes.
struct Slot {
  /// Its name in the SQL that we write, where users' names could clash with ours.
  std::string alias;
  std::optional<StoredColumn> before;  ///< Nothing if this load adds it.
  StoredColumn after;
};

/// A stored column of the SELECT.
struct Field : Slot {
  size_t position = 0;  ///< In the SELECT.
  Type selected;
  RecordedColumn recorded;  ///< For this load's record.
  bool is_key = false;
  OnChange on_change = OnChange::Version;
};

/// A column of the SELECT that steers the load and is not stored.
struct Control {
  size_t position = 0;
  Column column;
  Type compared_as;  ///< Of the sequence: one type for these events and the remembered ones.
};

/// A column for the time of the load that wrote the row.
struct Stamp : Slot {
  bool on_insert = false;
  bool on_update = false;
};

/// How a SELECT's columns meet a dimension's table, and the DDL that it takes.
struct Layout {
  /// Throws if they cannot meet without loss.
  static Layout for_load(const DimensionTable& table, const Schema& selected);
  /// That of the last load, with no DDL. Throws if the table was never loaded.
  static Layout as_recorded(const DimensionTable& table) {
    return as_recorded(table, table.state());
  }
  static Layout as_recorded(const DimensionTable& table, const TableState& state);

  TableName table;
  Slot tk, version, start, end;
  std::optional<Slot> flag;
  std::pair<std::string, std::string> flag_words = {"Y", "N"};  ///< Set and cleared, if it is text.
  std::vector<Field> fields;                                    ///< In the SELECT's order.
  std::optional<Control> effective, deleted, sequence;
  Evolution evolution;
  std::vector<Stamp> stamps;
  Storing storing;
  /// Where a key's first version starts, as the table reads; nothing if it starts as others do.
  std::optional<Micros> first_start;
  Micros open_reading = kOpenFrom;  ///< An end that reads this or later is open.

  std::vector<Slot> technical_slots() const;
  /// The technical columns, then the fields.
  std::vector<Slot> slots() const;
  /// The key's fields, in the order of its attribute.
  std::vector<Field> key;

  /// Picks the open versions.
  Condition is_open() const;
  /// The instant from which an end counts as open.
  Micros open_from() const;
  /// The instant at which the start column reads `local`.
  Micros instant_of(Micros local) const;
  /// The latest instant up to `time` that the start and end columns can hold.
  Micros storable(Micros time) const;
};

/// Whether its unknown row has NULL for its times and its flag, as other tools leave them.
bool has_bare_unknown_row(const Dimension& rules);

/// `slots`, and then one for each of the table's other columns that can be written.
std::vector<Slot> with_other_columns(std::vector<Slot> slots, const StoredColumns& columns);
Schema columns_after(const std::vector<Slot>& slots);

}  // namespace dimsmith
