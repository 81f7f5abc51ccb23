#include "transform/erase.h"

#include <algorithm>

#include "base/error.h"
#include "transform/baseline.h"
#include "transform/event_log.h"
#include "transform/kept_files.h"
#include "transform/key_versions.h"
#include "transform/undo_log.h"

namespace dimsmith {
namespace {

void require_blankable(const DimensionTable& table, const Layout& layout, const std::string& name) {
  const StoredColumn* column = table.column(name);
  if (column == nullptr) {
    fail_usage("table '{}' has no column '{}'{}", layout.table.name, name,
               did_you_mean(name, names_of(table.columns())));
  }
  std::vector<Slot> needed = layout.technical_slots();
  needed.insert(needed.end(), layout.key.begin(), layout.key.end());
  if (column->generated || has(names_of(columns_after(needed)), column->name)) {
    fail_usage("column '{}' cannot be blanked; without --columns the whole key is removed", name);
  }
  if (!column->type.nullable && column->type.kind != Kind::String) {
    fail("column '{}' is {} NOT NULL, so it has no blank value", name, column->declared);
  }
}

TableChange erasure(Engine& engine, const TableName& table, const KeyRows& found,
                    const Strings& columns) {
  TableChange change{table};
  RowSet rows = RowSet{found.slots, found.rows.select}.only({found.slots.front()});
  if (columns.empty()) {
    change.deletes = {{.among = rows.rows(engine)}};
    return change;
  }
  Strings values = {"*"};
  for (const Slot& slot : found.slots) {
    const auto names_it = [&](const auto& name) {
      return equals_ignoring_case(name, slot.after.name);
    };
    if (std::none_of(columns.begin(), columns.end(), names_it)) continue;
    const Type& type = slot.after.type;
    values.push_back(fmt::format("{} AS {}", type.nullable ? null_of(type) : "''", slot.alias));
    rows.slots.push_back(slot);
  }
  rows.select = fmt::format("SELECT {} FROM ({})", join(values), rows.select);
  if (rows.slots.size() > 1) change.updates = {rows.rows(engine)};
  return change;
}

}  // namespace

Repair erase_key(Engine& engine, DimensionTable& table, const std::string& transform,
                 const fs::path& state_folder, const Strings& key, const Strings& columns,
                 const std::function<void()>& last_moment) {
  const Layout layout = Layout::as_recorded(table);
  for (const std::string& name : columns) require_blankable(table, layout, name);
  const std::string typed = typed_key(engine, layout, key);
  const KeyRows versions = read_key_versions(engine, table, layout, typed);
  ChangeSet changes = {erasure(engine, layout.table, versions, columns),
                       UndoLog(table).removal_after(0)};
  KeyRows events;
  if (table.state().events_since == 0) {
    // Only undo could still want those from before a snapshot load, and their columns may differ.
    if (table.target().describe(EventLog::name_for(table).name))
      changes.push_back(EventLog::removal_after(table, 0));
  } else if (const std::vector<Slot> slots = EventLog::stored_slots(table, layout);
             !slots.empty()) {
    events = read_key(engine, table.target(), layout, EventLog::name_for(table), slots, typed);
    changes.push_back(erasure(engine, EventLog::name_for(table), events, columns));
  }
  if (versions.count + events.count == 0)
    fail("table '{}' has no version of that key", layout.table.name);

  for (TableChange& change : changes) change.erases = true;

  BaselineCache(state_folder, table).remove();
  // Only a transform's SQL knows which source rows went into that key.
  remove_kept_copies(state_folder);
  LoadRecord record{table.next_record_number(),
                    "erase",
                    transform,
                    floor_to(now(), kSecond),
                    now(),
                    {},
                    table.state()};
  record.state.undo.reset();
  table.commit(changes, record, last_moment);
  return columns.empty() ? Repair{.removed = versions.count} : Repair{.changed = versions.count};
}

}  // namespace dimsmith
