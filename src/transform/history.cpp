#include "transform/history.h"

#include <algorithm>

#include "base/error.h"
#include "data/native.h"
#include "engine/sql.h"
#include "transform/decisions.h"

namespace dimsmith {
namespace {

/// The table can hold all of these times, so a plain cast only drops zeros.
std::string time_value(const std::string& micros, const Slot& slot) {
  return sql::cast(fmt::format("fromUnixTimestamp64Micro(toInt64({}), 'UTC')", micros),
                   slot.after.type.with_nullable(true));
}

std::string stamp_value(const Layout& layout, const LoadBasis& basis, const Stamp& stamp,
                        bool is_update) {
  const Type& type = stamp.after.type;
  if (!is_update && !stamp.on_insert && type.nullable) return null_of(type);
  const Micros time =
      type.kind == Kind::Date ? layout.table.zone.to_local(basis.stamp) : basis.stamp;
  return time_value(std::to_string(floor_to(time, native::tick(type))), stamp);
}

/// Turns a row of decisions, with its groups joined, into a slot's value.
std::string slot_value(const Layout& layout, const LoadBasis& basis, const Slot& slot,
                       bool is_update) {
  const auto as_slot = [&](const std::string& value) { return value + " AS " + slot.alias; };
  if (slot.alias == layout.tk.alias) return as_slot(stored_form("d_id", Type::integer(64), slot));
  if (slot.alias == layout.version.alias) {
    return as_slot(stored_form("d_number", Type::integer(64), slot));
  }
  if (slot.alias == layout.start.alias) return as_slot(time_value("d_start", slot));
  if (slot.alias == layout.end.alias) {
    return as_slot(time_value(
        basis.open_end ? fmt::format("ifNull(d_end, {})", *basis.open_end) : "d_end", slot));
  }
  if (layout.flag && slot.alias == layout.flag->alias) return as_slot(flag_value(layout, "d_mark"));
  for (const Stamp& stamp : layout.stamps) {
    if (slot.alias == stamp.alias) return as_slot(stamp_value(layout, basis, stamp, is_update));
  }
  return slot.alias;
}

RowSet row_set(const Layout& layout, const LoadBasis& basis, std::vector<Slot> slots,
               const std::string& from, bool is_update = false) {
  const Strings values = spell_each(
      slots, [&](const Slot& slot) { return slot_value(layout, basis, slot, is_update); });
  return {std::move(slots), fmt::format("SELECT {} FROM {}", join(values), from)};
}

void require_room_for_tks(const Layout& layout, const Changes& changes) {
  with_context(fmt::format("table '{}' has run out of technical keys", layout.table.name), [&] {
    stream_of({layout.tk.after.column()}, {{std::to_string(changes.last_tk)}})->next();
  });
}

/// Builds the SELECTs that carry out the decisions.
class Writes {
 public:
  Writes(const Layout& layout, const LoadBasis& basis, Changes& changes)
      : layout_(layout), basis_(basis), changes_(changes), pool_(*changes.pool) {}

  void add(const std::string& action) {
    std::string from = decisions_where("action = " + sql::text(action));
    if (action == Decisions::kInsert) {
      changes_.inserts =
          row_set(layout_, basis_, layout_.slots(), from + all_groups() + " ORDER BY d_id");
    } else if (action == Decisions::kRemember) {
      changes_.events = fmt::format(
          "SELECT d_id AS id, d_start AS time, d_mark AS gone, load, sequence, {} FROM {}{}{} "
          "ORDER BY id",
          join(aliases_of(layout_.fields)), from, all_groups(), pool_.join_event("d_row0"));
    } else {
      action == Decisions::kDelete ? add_deletes(from) : add_update(action, from);
      changes_.altered =
          row_set(layout_, basis_, {layout_.tk},
                  decisions_where(fmt::format("action NOT IN ('{}', '{}')", Decisions::kInsert,
                                              Decisions::kRemember)));
    }
  }

 private:
  std::string decisions_where(const std::string& condition) const {
    return fmt::format("(SELECT * FROM {} WHERE {}) AS decisions", changes_.decisions.from,
                       condition);
  }

  std::string join_group(size_t group) const {
    return pool_.join_group(group, fmt::format("d_row{}", group));
  }

  std::string all_groups() const {
    std::string joins;
    for (size_t g = 0; g < pool_.groups().size(); ++g) joins += join_group(g);
    return joins;
  }

  void add_deletes(const std::string& from) {
    changes_.deletes = row_set(layout_, basis_, {layout_.tk}, from);
  }

  void add_update(const std::string& action, std::string from) {
    std::vector<Slot> slots = {layout_.tk};
    if (action[Decisions::kNumber] == '1') slots.push_back(layout_.version);
    if (action[Decisions::kStart] == '1') slots.push_back(layout_.start);
    if (action[Decisions::kEnd] == '1') slots.push_back(layout_.end);
    if (action[Decisions::kFlag] == '1') slots.push_back(*layout_.flag);
    const Strings key = aliases_of(layout_.key);
    for (size_t g = 0; g < pool_.groups().size(); ++g) {
      if (action[Decisions::kFirstGroup + g] != '1') continue;
      from += join_group(g);
      for (const Slot& column : pool_.columns_of(g)) {
        if (!has(key, column.alias)) slots.push_back(column);
      }
    }
    for (const Stamp& stamp : layout_.stamps) {
      if (stamp.on_update) slots.push_back(stamp);
    }
    changes_.updates.push_back(
        row_set(layout_, basis_, std::move(slots), from + " ORDER BY d_id", true));
  }

  const Layout& layout_;
  const LoadBasis& basis_;
  Changes& changes_;
  const Pool& pool_;
};

}  // namespace

Changes work_out_changes(Engine& engine, const Layout& layout, const LoadBasis& basis,
                         const Pool::Inputs& inputs) {
  Changes changes{.last_tk = basis.last_tk,
                  .last_event_id = basis.last_event_id,
                  .pool = std::make_shared<Pool>(engine, layout, inputs)};
  auto decisions = std::make_unique<Decisions>(*changes.pool, layout, basis, changes);
  try {
    changes.decisions = engine.stage(*decisions);
  } catch (const timeline::Conflict& conflict) {
    const uint64_t row = decisions->current_row();
    decisions.reset();
    fail("the key {} {}", changes.pool->shown_key_of(row), conflict.what());
  }
  require_room_for_tks(layout, changes);
  Writes writes(layout, basis, changes);
  for (const std::string& action : decisions->actions()) writes.add(action);
  return changes;
}

Changes first_versions(const Layout& layout, const LoadBasis& basis, const Incoming& incoming) {
  Changes changes{.counts = {.inserted = incoming.rows()},
                  .last_tk = basis.last_tk + static_cast<int64_t>(incoming.rows())};
  if (incoming.rows() == 0) return changes;
  const std::string start = layout.first_start
                                ? std::to_string(layout.instant_of(*layout.first_start))
                                : fmt::format("least(ifNull(time, {0}), {0})", basis.time);
  // Tks in key order read well, but are not worth sorting a large table for.
  constexpr uint64_t kMostSorted = 100'000;
  const std::string order =
      incoming.rows() > kMostSorted ? "" : " ORDER BY " + join(key_of(layout));
  const std::string decided = fmt::format(
      "(SELECT *, toInt64(rowNumberInAllBlocks() + {}) AS d_id, toInt64(1) AS d_number, {} AS "
      "d_start, "
      "NULL AS d_end, 1 AS d_mark FROM (SELECT * FROM ({}){}))",
      basis.last_tk + 1, start, incoming.select(), order);
  changes.inserts = row_set(layout, basis, layout.slots(), decided);
  changes.defaulted = {layout.version.alias, layout.end.alias};
  if (layout.first_start) changes.defaulted.push_back(layout.start.alias);
  return changes;
}

RowSet unknown_row(const Layout& layout, const LoadBasis& basis, const Dimension& rules) {
  RowSet row = row_set(
      layout, basis, layout.technical_slots(),
      fmt::format("(SELECT toInt64({}) AS d_id, toInt64(1) AS d_number, {} AS d_start, "
                  "NULL AS d_end, 1 AS d_mark)",
                  rules.unknown_key, layout.instant_of(layout.first_start.value_or(kFirstStart))));
  if (!has_bare_unknown_row(rules)) return row;
  const Strings values = spell_each(row.slots, [&](const Slot& slot) {
    const bool stays = slot.alias == layout.tk.alias || slot.alias == layout.version.alias ||
                       !slot.after.type.nullable;
    return stays ? slot.alias : fmt::format("{} AS {}", null_of(slot.after.type), slot.alias);
  });
  row.select = fmt::format("SELECT {} FROM ({})", join(values), row.select);
  return row;
}

}  // namespace dimsmith
