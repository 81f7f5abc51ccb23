#pragma once

#include <string>
#include <vector>

#include "transform/row_sql.h"

namespace dimsmith {

/// The events that a dimension's history rests on, in `dimsmith_events_TABLE` beside it. That table
/// follows the dimension's columns. Rows are only added: of those for one key and instant, the one
/// with the highest sequence counts, and among equals the last.
class EventLog {
 public:
  EventLog(const DimensionTable& table, const Layout& layout);

  /// Throws if the remembered events' sequence is of another kind than the SELECT's.
  static void settle_sequence(const DimensionTable& table, Layout& layout);
  static TableName name_for(const DimensionTable& table);
  /// Its id, the key under the layout's aliases, and its other columns; none if it does not exist.
  static std::vector<Slot> stored_slots(const DimensionTable& table, const Layout& layout);
  static TableChange removal_after(const DimensionTable& table, int64_t id);

  int64_t last_id() const;
  /// Whether the table holds events from before a snapshot load, which this load will drop.
  bool drops_earlier_events() const;
  /// Gives `id`, `time` in microseconds, `gone`, `load`, `sequence` and the dimension's fields, for
  /// the keys that this SELECT gives and perhaps more; for all keys if it is empty.
  StoredRows read(Engine& engine, const std::string& keys) const;
  /// The DDL, and the insert of the events of a SELECT like that, if it is not empty.
  TableChange addition(Engine& engine, const std::string& events) const;

 private:
  const Slot& id() const { return slots_.front(); }
  /// The counterpart of the dimension's field.
  const Slot& slot_of(const Slot& field) const;

  Target& target_;
  const Layout& layout_;
  TableName name_;
  std::vector<Slot> slots_;
  Evolution evolution_;
};

}  // namespace dimsmith
