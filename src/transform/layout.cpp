#include "transform/layout.h"

#include <algorithm>

#include "base/error.h"
#include "data/native.h"
#include "data/row_cursor.h"
#include "transform/evolution.h"

namespace dimsmith {
namespace {

const Column& selected_column(const Schema& selected, const std::string& name,
                              std::string_view role, const std::string& origin) {
  const Column* column = find_named(selected, name);
  if (column != nullptr) return *column;
  fail_usage("{}: the {} '{}' is not in the SELECT{}", origin, role, name,
             did_you_mean(name, names_of(selected)));
}

std::optional<Control> control_named(const Schema& selected, const std::string& name,
                                     std::string_view role, const Dimension& rules) {
  if (name.empty()) return std::nullopt;
  const Column& column = selected_column(selected, name, role, rules.origin);
  return Control{static_cast<size_t>(&column - selected.data()), column, column.type.plain()};
}

/// A technical column as the table has it, or as we would make it if `type` is given.
Slot technical_slot(const DimensionTable& table, std::string alias, const std::string& name,
                    std::string_view attribute, const Type& type) {
  Slot slot{.alias = std::move(alias), .after = table.target().columns_for({{name, type}}).front()};
  const StoredColumn* stored = table.column(name);
  if (stored == nullptr) {
    if (!table.exists() || attribute == "current") return slot;
    if (attribute.ends_with("-at")) return slot;
    fail("table '{}' has no column '{}'; name the one that it has with {}=\"...\" ({})",
         table.name().name, name, attribute, table.rules().origin);
  }
  const Type made = slot.after.type.with_nullable(stored->type.nullable);
  slot.after = *stored;
  if (attribute == "current") {
    slot.before = slot.after;
    return slot;
  }
  if (stored->takes_any_type) slot.after.type = made;
  const Type& found = slot.after.type;
  const bool fits = type.kind == Kind::DateTime
                        ? found.kind == Kind::DateTime || found.kind == Kind::Date
                        : found.is_exact_number() || found.kind == Kind::Float;
  if (!fits) {
    fail("column '{}' of table '{}' is {}, which cannot serve as its {}", name, table.name().name,
         stored->declared, attribute);
  }
  // Other tools keep these in DECIMAL or DOUBLE too; any value but a whole number fails the read.
  if (type.kind == Kind::Integer && found.kind != Kind::Integer) slot.after.type = made;
  slot.before = slot.after;
  return slot;
}

std::optional<Micros> first_start_of(const Dimension& rules) {
  if (rules.first_start || rules.first_starts_late) return rules.first_start;
  return rules.effective.empty() ? std::optional(kFirstStart) : std::nullopt;
}

std::vector<Stamp> stamps_of(const DimensionTable& table) {
  std::vector<Stamp> stamps;
  const auto add = [&](const std::string& name, std::string_view attribute, bool on_insert,
                       bool on_update) {
    if (name.empty()) return;
    stamps.push_back({technical_slot(table, replace_all(attribute, "-", "_"), name, attribute,
                                     Type::date_time(0).with_nullable(true)),
                      on_insert, on_update});
  };
  add(table.rules().inserted_at, "inserted-at", true, false);
  add(table.rules().updated_at, "updated-at", false, true);
  add(table.rules().written_at, "written-at", true, true);
  return stamps;
}

Layout technical_layout(const DimensionTable& table, const std::string& flag, int time_scale) {
  const Dimension& rules = table.rules();
  const Type time = Type::date_time(time_scale).with_nullable(has_bare_unknown_row(rules));
  Layout layout{
      .table = table.name(),
      .tk = technical_slot(table, "tk", rules.technical_key, "technical-key", Type::integer(64)),
      .version = technical_slot(table, "version", rules.version, "version", Type::integer(32)),
      .start = technical_slot(table, "start", rules.start, "start", time),
      .end = technical_slot(table, "finish", rules.end, "end", time),
      .stamps = stamps_of(table),
      .storing = rules.storing,
      .first_start = first_start_of(rules),
      .open_reading = table.open_from(),
  };
  if (!flag.empty()) {
    layout.flag =
        technical_slot(table, "flag", flag, "current", Type::boolean().with_nullable(true));
  }
  for (Slot* slot : {&layout.start, &layout.end}) {
    if (!table.state().adopted) slot->after = widened_column(table.target(), slot->after, time);
  }
  return layout;
}

/// Another tool's flag may be text, in which its newest row shows the words.
void settle_flag_words(const DimensionTable& table, Layout& layout) {
  const std::optional<Slot>& flag = layout.flag;
  if (!flag || !flag->before || flag->before->type.kind != Kind::String) return;
  const auto newest = read_as_text(*table.target().read(layout.table, {flag->before->column()},
                                                        {.highest = layout.tk.after.name}));
  const std::string_view word = newest.empty() || !newest[0][0] ? "" : trim(*newest[0][0]);
  if (word.empty()) return;
  const Strings pairs = split(
      "Y/N y/n 1/0 T/F t/f true/false True/False TRUE/FALSE yes/no Yes/No YES/NO Current/Expired",
      ' ');
  for (const std::string& pair : pairs) {
    const Strings words = split(pair, '/');
    layout.flag_words = {words[0], words[1]};
    if (has(words, word)) return;
  }
  fail("the flag '{}' of table '{}' holds {}, which is none of {}", flag->after.name,
       layout.table.name, show_value(word), join(pairs));
}

void pick_key(const Strings& names, Layout& layout) {
  for (const std::string& name : names) {
    const auto field =
        std::find_if(layout.fields.begin(), layout.fields.end(),
                     [&](const Field& f) { return equals_ignoring_case(f.after.name, name); });
    if (field == layout.fields.end()) fail_usage("the key column '{}' is not a stored one", name);
    field->is_key = true;
    layout.key.push_back(*field);
  }
}

/// The stored columns of the SELECT, each with a new column as its `after`.
std::vector<Field> fields_of(const DimensionTable& table, const Schema& selected,
                             const Layout& layout) {
  std::vector<Field> fields;
  Schema stored;
  Strings taken = spell_each(layout.slots(), [](const Slot& s) { return to_lower(s.after.name); });
  for (size_t i = 0; i < selected.size(); ++i) {
    const auto is_here = [&](const auto& control) { return control && control->position == i; };
    if (is_here(layout.effective) || is_here(layout.deleted) || is_here(layout.sequence)) continue;
    const auto& [name, type] = selected[i];
    if (has(taken, to_lower(name))) {
      fail_usage("{}: the table would have two columns named '{}'; give one an alias in the SELECT",
                 table.rules().origin, name);
    }
    taken.push_back(to_lower(name));
    fields.push_back({{.alias = fmt::format("c{}", fields.size())}, i, type});
    // Any column may come to hold NULL: in the unknown row, or once it has left the SELECT.
    stored.push_back({name, type.with_nullable(true)});
    stored.back().type.has_zone = false;
  }
  const StoredColumns made = table.target().columns_for(stored);
  for (size_t i = 0; i < fields.size(); ++i) fields[i].after = made[i];
  return fields;
}

/// Sets `before`, and gives the column's record, if any. Either may be under its old name.
const RecordedColumn* find_stored(const DimensionTable& table, const Schema& selected,
                                  const ColumnRule& rule, Field& field) {
  const std::vector<RecordedColumn>& recorded = table.state().columns;
  const RecordedColumn* last = find_named(recorded, field.after.name);
  const StoredColumn* stored = table.column(field.after.name);
  if (stored != nullptr) field.after.name = stored->name;
  if (!rule.was.empty() && table.exists() && last == nullptr) {
    const StoredColumn* old = table.column(rule.was);
    if ((old == nullptr) == (stored == nullptr) && old != stored) {
      fail("{}: cannot rename '{}' to '{}': table '{}' has both", rule.origin, rule.was, rule.name,
           table.name().name);
    }
    if (old == nullptr && stored == nullptr) {
      fail("{}: table '{}' has no column '{}' to rename", rule.origin, table.name().name, rule.was);
    }
    last = find_named(recorded, rule.was);
    if (old != nullptr) stored = old;
    if (find_named(selected, rule.was) != nullptr && !equals_ignoring_case(rule.was, rule.name)) {
      fail("{}: '{}' is being renamed; add the new column of that name after one load", rule.origin,
           rule.was);
    }
  }
  if (stored != nullptr) field.before = *stored;
  return last;
}

void settle_field(const DimensionTable& table, const Schema& selected, Field& field,
                  Strings& old_key) {
  const Dimension& rules = table.rules();
  const ColumnRule* stated = find_named(rules.columns, field.after.name);
  const ColumnRule rule = stated != nullptr ? *stated : ColumnRule();
  field.on_change = rule.on_change;
  field.is_key = std::any_of(rules.key.begin(), rules.key.end(), [&](const std::string& name) {
    return equals_ignoring_case(name, field.after.name);
  });
  const RecordedColumn* last = find_stored(table, selected, rule, field);
  if (field.is_key && table.exists() && !field.before) {
    fail("table '{}' has no column '{}' for the key", table.name().name, field.after.name);
  }
  if (field.is_key && table.is_recorded() &&
      (last == nullptr || std::erase(old_key, last->name) == 0)) {
    old_key.push_back(field.after.name);
  }
  evolve_field(table, last, field);

  // Loads that share a table take turns in its record, so there a change must not pass for a
  // filling.
  const bool may_be_shared = rules.storing.converts && rules.input == Dimension::Input::Snapshot;
  if (may_be_shared && field.before && last == nullptr) return;
  // DDL may outlive a failed load, so the record says which columns are new, not the table.
  if (field.before && last != nullptr && last->since != RecordedColumn::kUnfilled) {
    field.recorded.since = last->since;
  } else if (table.exists() && (table.is_recorded() || !field.before)) {
    field.recorded.since = table.next_record_number();
  }
}

void plan_evolution(const DimensionTable& table, Layout& layout) {
  Evolution& evolution = layout.evolution;
  if (!table.exists()) {
    // A first load leaves these out, which makes it a tenth faster.
    layout.version.after.default_value = std::to_string(1);
    layout.start.after.default_value = format_time(
        floor_to(layout.first_start.value_or(kFirstStart), native::tick(layout.start.after.type)));
    layout.end.after.default_value = format_time(
        floor_to(table.state().open_end.value_or(kOpenEnd), native::tick(layout.end.after.type)));
  }
  const std::vector<Slot> slots = layout.slots();
  for (const Slot& slot : slots) note_difference(slot, evolution);
  if (!table.exists()) {
    evolution.creation = Evolution::Creation::Atomic;
    evolution.primary_key = {layout.tk.after.name};
    evolution.index = spell_each(layout.key, [](const Field& field) { return field.after.name; });
    evolution.index.push_back(layout.end.after.name);
    evolution.active = layout.is_open();
  }
  if (layout.storing.converts) return;
  // New versions leave out a column that has left the SELECT.
  for (const RecordedColumn& recorded : table.state().columns) {
    const StoredColumn* stored = table.column(recorded.name);
    if (stored == nullptr || stored->type.nullable || stored->has_default) continue;
    const auto loads_it = [&](const Slot& slot) {
      return slot.before && slot.before->name == stored->name;
    };
    if (std::any_of(slots.begin(), slots.end(), loads_it)) continue;
    evolution.changed.push_back({*stored, *stored});
    evolution.changed.back().to.type.nullable = true;
  }
}

}  // namespace

Layout Layout::for_load(const DimensionTable& table, const Schema& selected) {
  const Dimension& rules = table.rules();
  for (const std::string& name : rules.key) selected_column(selected, name, "key", rules.origin);
  for (const ColumnRule& rule : rules.columns) {
    selected_column(selected, rule.name, "column", rule.origin);
  }
  const auto effective = control_named(selected, rules.effective, "effective time", rules);
  const int effective_scale = effective ? effective->column.type.plain().scale : 0;
  Layout layout = technical_layout(table, rules.current,
                                   rules.input == Dimension::Input::Changes ? 6 : effective_scale);
  settle_flag_words(table, layout);
  layout.effective = effective;
  layout.deleted = control_named(selected, rules.deleted, "delete mark", rules);
  layout.sequence = control_named(selected, rules.sequence, "sequence", rules);
  layout.fields = fields_of(table, selected, layout);

  Strings key_difference = table.state().key;
  for (Field& field : layout.fields) settle_field(table, selected, field, key_difference);
  if (!key_difference.empty()) {
    fail(
        "the history in table '{}' is by the key ({}), and cannot go on by ({}); load another "
        "table",
        table.name().name, join(table.state().key), join(rules.key));
  }
  pick_key(rules.key, layout);
  plan_evolution(table, layout);
  return layout;
}

Layout Layout::as_recorded(const DimensionTable& table, const TableState& state) {
  if (!table.is_recorded()) {
    fail("table '{}' has not been loaded yet; run 'dimsmith load' first", table.name().name);
  }
  Layout layout = technical_layout(table, state.current, 0);
  std::erase_if(layout.stamps, [](const Stamp& stamp) { return !stamp.before; });
  for (const RecordedColumn& recorded : state.columns) {
    const StoredColumn* stored = table.column(recorded.name);
    if (stored == nullptr) {
      fail("table '{}' has lost its column '{}'; run 'dimsmith load' first", table.name().name,
           recorded.name);
    }
    const size_t position = layout.fields.size();
    layout.fields.push_back(
        {{fmt::format("c{}", position), *stored, *stored}, position, recorded.selected, recorded});
  }
  pick_key(state.key, layout);
  return layout;
}

std::vector<Slot> Layout::technical_slots() const {
  std::vector<Slot> all = {tk, version, start, end};
  if (flag) all.push_back(*flag);
  all.insert(all.end(), stamps.begin(), stamps.end());
  return all;
}

std::vector<Slot> Layout::slots() const {
  std::vector<Slot> all = technical_slots();
  all.insert(all.end(), fields.begin(), fields.end());
  return all;
}

Condition Layout::is_open() const {
  std::string from;
  end.after.type.kind == Kind::Date ? append_date(open_reading, from)
                                    : append_time(open_reading, from);
  return {end.after.column(), Condition::Test::NullOrAtLeast, from};
}

Micros Layout::open_from() const {
  return native::zone_of(end.after.type, table.zone).to_instant(open_reading);
}

Micros Layout::instant_of(Micros local) const {
  return native::zone_of(start.after.type, table.zone).to_instant(local);
}

Micros Layout::storable(Micros time) const {
  const Micros tick = std::max(native::tick(start.after.type), native::tick(end.after.type));
  if (storing.converts && start.after.type.kind == Kind::Date) time = table.zone.to_local(time);
  return instant_of(native::zone_of(start.after.type, table.zone).to_local(floor_to(time, tick)));
}

bool has_bare_unknown_row(const Dimension& rules) {
  return rules.unknown_row && (rules.unknown_key != 0 || rules.storing.converts);
}

std::vector<Slot> with_other_columns(std::vector<Slot> slots, const StoredColumns& columns) {
  const Strings taken =
      spell_each(slots, [](const Slot& slot) { return slot.before.value_or(slot.after).name; });
  for (const StoredColumn& column : columns) {
    if (column.generated || has(taken, column.name)) continue;
    slots.push_back({fmt::format("other{}", slots.size()), column, column});
  }
  return slots;
}

Schema columns_after(const std::vector<Slot>& slots) {
  Schema schema;
  for (const Slot& slot : slots) schema.push_back(slot.after.column());
  return schema;
}

}  // namespace dimsmith
