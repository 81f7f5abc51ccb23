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
  state.bookmarks = before.bookmarks;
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

/// It stays the same when a column is widened by hand.
std::string hash_at_any_width(const std::vector<Slot>& slots) {
  return short_hash(spell_each(slots, [](const Slot& slot) {
    const Type& type = slot.after.type;
    if (type.is_time()) return micros_of(slot.alias, type);
    if (type.kind == Kind::Float) return fmt::format("toFloat64({})", slot.alias);
    return type.kind == Kind::String ? slot.alias : fmt::format("toString({})", slot.alias);
  }));
}

/// `parts` are the point's, from the undo log.
bool altered_rows_differ(Engine& engine, Target& target, const Layout& layout,
                         const UndoPoint& point, const std::vector<StoredRows>& parts) {
  if (parts.empty()) return false;
  Strings tks;
  for (const StoredRows& part : parts) {
    const Type& type = point.parts[tks.size()].columns.front().type;
    tks.push_back(
        fmt::format("SELECT {} FROM ({})", stored_form("tk", type, layout.tk), part.select));
  }
  const StoredRows now =
      read_slots(engine, target, layout.table, layout.slots(),
                 {.among = RowSet{{layout.tk}, join(tks, " UNION ALL ")}.rows(engine)});
  const RowSet all{layout.slots(), now.select};
  std::vector<RowSet> updates;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (point.parts[i].was_deleted) continue;
    std::vector<Slot> slots;
    for (const Column& column : point.parts[i].columns) {
      const auto slot = std::ranges::find_if(all.slots, [&](const Slot& each) {
        return equals_ignoring_case(each.after.name, column.name);
      });
      if (slot == all.slots.end()) return true;
      slots.push_back(*slot);
    }
    updates.push_back(all.only(slots));
    updates.back().select += fmt::format(" WHERE tk IN ({})", tks[i]);
  }
  return engine.count(now.select) != point.updated.rows ||
         digest_of_updated(engine, layout, now.select, updates) != point.updated;
}

}  // namespace

Filter inserted_by(const UndoPoint& point, const Layout& layout) {
  const Column tk = layout.tk.after.column();
  return {{{tk, Condition::Test::Above, std::to_string(point.tk_before)},
           {tk, Condition::Test::Below, std::to_string(point.tk_after + 1)}}};
}

Checksum digest_of_updated(Engine& engine, const Layout& layout, const std::string& rows,
                           const std::vector<RowSet>& updates) {
  if (updates.empty()) return {};
  Strings parts;
  for (const RowSet& update : updates) {
    const Strings updated = aliases_of(update.slots);
    std::vector<Slot> others = layout.slots();
    std::erase_if(others,
                  [&](const Slot& slot) { return slot.alias != "tk" && has(updated, slot.alias); });
    parts.push_back(
        fmt::format("SELECT {} AS hash FROM ({})", hash_at_any_width(update.slots), update.select));
    parts.push_back(fmt::format("SELECT {} FROM ({}) WHERE tk IN (SELECT tk FROM ({}))",
                                hash_at_any_width(others), rows, update.select));
  }
  const TextRow sums = engine
                           .texts(fmt::format("SELECT intDiv(count(), 2), sum(hash) FROM ({})",
                                              join(parts, " UNION ALL ")))
                           .at(0);
  return {std::stoull(sums[0].value()), std::stoull(sums[1].value())};
}

Checksum checksum_of_closed_inserts(Target& target, const Layout& layout, const UndoPoint& point) {
  Filter closed = inserted_by(point, layout);
  closed.conditions.push_back(layout.is_open());
  closed.conditions.back().test = Condition::Test::Below;
  return target.checksum(layout.table, columns_after(layout.slots()), closed);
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
    repair.changed += rows->table.rows;
  }

  const Checksum inserted = open_checksum(table.target(), layout, inserted_by(point, layout)) +
                            checksum_of_closed_inserts(table.target(), layout, point);
  if (inserted != point.checksum || other_columns_differ(table, layout, point) ||
      altered_rows_differ(engine, table.target(), layout, point, parts)) {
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
