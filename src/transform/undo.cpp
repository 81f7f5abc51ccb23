#include "transform/undo.h"

#include <algorithm>

#include "base/error.h"
#include "transform/baseline.h"
#include "transform/event_log.h"
#include "transform/undo_log.h"

namespace dimsmith {
namespace {

/// The state before `undone`, but for what undo keeps: the tks given out, and the columns.
TableState state_before(const DimensionTable& table, const LoadRecord& undone,
                        const std::optional<LoadRecord>& previous) {
  TableState state = table.state();
  const TableState before =
      previous && !undone.state.undo->made_table ? previous->state : TableState();
  state.undo = undone.state.undo->ends_chain ? std::nullopt : before.undo;
  state.time_since = before.time_since;
  state.last_load_time = before.last_load_time;
  state.events_since = before.events_since;
  if (undone.state.undo->filled_flag) state.flag_is_unfilled = true;
  for (RecordedColumn& column : state.columns) {
    if (column.since >= undone.state.undo->first_number) column.since = RecordedColumn::kUnfilled;
  }
  // Those that it stopped loading are still filled in every open version.
  for (const RecordedColumn& column : before.columns) {
    if (find_named(state.columns, column.name) == nullptr && table.column(column.name) != nullptr) {
      state.columns.push_back(column);
    }
  }
  return state;
}

bool other_columns_differ(const DimensionTable& table, const Layout& layout,
                          const UndoPoint& point) {
  Schema columns;
  for (const std::string& name : point.other_columns) {
    const StoredColumn* column = table.column(name);
    if (column == nullptr) return true;
    columns.push_back(column->column());
  }
  return !columns.empty() &&
         table.target().checksum(layout.table, columns, inserted_by(point, layout)) !=
             point.other_checksum;
}

std::vector<Slot> slots_for(const Schema& columns) {
  std::vector<Slot> slots;
  for (const auto& [name, type] : columns) {
    slots.push_back(
        {.alias = slots.empty() ? "tk" : fmt::format("u{}", slots.size()), .after = {name, type}});
  }
  return slots;
}

}  // namespace

Filter inserted_by(const UndoPoint& point, const Layout& layout) {
  const Column tk = layout.tk.after.column();
  return {{{tk, Condition::Test::Above, std::to_string(point.tk_before)},
           {tk, Condition::Test::Below, std::to_string(point.tk_after + 1)}}};
}

Checksum checksum_beside_open_inserts(Engine& engine, Target& target, const Layout& layout,
                                      const std::optional<RowSet>& altered,
                                      const std::optional<Filter>& inserted) {
  const Schema columns = columns_after(layout.slots());
  Checksum checksum;
  if (altered) checksum = target.checksum(layout.table, columns, {.among = altered->rows(engine)});
  if (!inserted) return checksum;
  Filter closed = *inserted;
  closed.conditions.push_back(layout.is_open());
  closed.conditions.back().test = Condition::Test::Below;
  return checksum + target.checksum(layout.table, columns, closed);
}

Repair undo_last_load(Engine& engine, DimensionTable& table, const std::string& transform,
                      const std::function<void()>& last_moment) {
  const std::string& name = table.name().name;
  if (!table.state().undo) fail("table '{}' has no load that can be taken back", name);
  const UndoPoint& point = *table.state().undo;
  const std::optional<LoadRecord> undone = table.log().numbered(point.load);
  if (!undone)
    fail("the record of load {} of table '{}' is gone from dimsmith_loads", point.load, name);
  const Layout layout = Layout::as_recorded(table, undone->state);
  const UndoLog undo_log(table);

  Repair repair{.load_time = undone->time,
                .removed = static_cast<uint64_t>(point.tk_after - point.tk_before)};
  TableChange change{.table = layout.table, .deletes = {inserted_by(point, layout)}};
  std::vector<StoredRows> parts;
  Strings altered;
  for (const UndoPoint::Part& part : point.parts) {
    const std::vector<Slot> slots = slots_for(part.columns);
    const std::optional<StoredRows> rows = undo_log.read(engine, point.load, parts.size(), slots);
    if (!rows) {
      fail(
          "the load of table '{}' at {} is too old to take back: rows are kept for the last {} "
          "loads",
          name, format_time(undone->time), UndoLog::kDepth);
    }
    parts.push_back(*rows);
    (part.was_deleted ? change.inserts : change.updates)
        .push_back(RowSet{slots, rows->select}.rows(engine));
    altered.push_back(fmt::format("SELECT {} FROM ({})",
                                  stored_form("tk", slots[0].after.type, layout.tk), rows->select));
    repair.changed += rows->table.rows;
  }

  const Checksum found =
      open_checksum(table.target(), layout, inserted_by(point, layout)) +
      checksum_beside_open_inserts(
          engine, table.target(), layout,
          altered.empty() ? std::nullopt
                          : std::optional(RowSet{{layout.tk}, join(altered, " UNION ALL ")}),
          inserted_by(point, layout));
  if (found != point.checksum || other_columns_differ(table, layout, point)) {
    fail(
        "rows that the load at {} wrote to table '{}' have been edited since, so it cannot be "
        "taken back",
        format_time(undone->time), name);
  }

  ChangeSet changes = {change, undo_log.removal_after(point.load - 1)};
  if (undone->state.events_since > 0)
    changes.push_back(EventLog::removal_after(table, point.event_before));
  const LoadRecord record{table.next_record_number(),
                          "undo",
                          transform,
                          undone->time,
                          now(),
                          {},
                          state_before(table, *undone, table.log().numbered(point.load - 1))};
  table.commit(changes, record, last_moment);
  return repair;
}

}  // namespace dimsmith
