#include "transform/event_log.h"

#include <algorithm>

#include "base/error.h"
#include "engine/conversion.h"
#include "engine/sql.h"
#include "transform/evolution.h"

namespace dimsmith {

namespace {

const Column kEventId{"dimsmith_id", Type::integer(64)};
const std::string kSequenceColumn = "dimsmith_sequence";

bool has_values(Target& target, const TableName& table, const Column& column) {
  return !read_as_text(*target.read(table, {column}, {.highest = column.name})).empty();
}

}  // namespace

void EventLog::settle_sequence(const DimensionTable& table, Layout& layout) {
  if (!layout.sequence || table.state().events_since == 0) return;
  const StoredColumns stored =
      table.target().describe(name_for(table).name).value_or(StoredColumns());
  const StoredColumn* earlier = find_named(stored, kSequenceColumn);
  if (earlier == nullptr) return;
  const auto& [name, type] = layout.sequence->column;
  Type& compared_as = layout.sequence->compared_as;
  if (same_family(earlier->type, type) && type.name != "Nothing") {
    compared_as = widest(earlier->type, compared_as);
  } else if (has_values(table.target(), name_for(table), earlier->column())) {
    // A file's values only suggest a type, and each is checked on its way.
    if (!type.guessed && type.name != "Nothing") {
      fail(
          "the sequence '{}' is {}, but that of earlier events is {}, and the two have no order; "
          "cast it in the SELECT",
          name, type.name, earlier->type.name);
    }
    compared_as = earlier->type;
  }
}

bool EventLog::drops_earlier_events() const {
  return evolution_.creation == Evolution::Creation::Replace && target_.describe(name_.name) &&
         has_values(target_, name_, kEventId);
}

TableName EventLog::name_for(const DimensionTable& table) {
  return {companion_name("dimsmith_events_", table.name().name)};
}

std::vector<Slot> EventLog::stored_slots(const DimensionTable& table, const Layout& layout) {
  const std::optional<StoredColumns> stored = table.target().describe(name_for(table).name);
  if (!stored) return {};
  std::vector<Slot> slots;
  const auto add = [&](const std::string& alias, const StoredColumn& as) {
    const StoredColumn* column = find_named(*stored, as.name);
    if (column == nullptr) fail("table '{}' has no column '{}'", name_for(table).name, as.name);
    slots.push_back({alias, *column, as});
  };
  add("id", {kEventId.name, kEventId.type});
  for (const Field& field : layout.key) add(field.alias, field.after);
  return with_other_columns(slots, *stored);
}

TableChange EventLog::removal_after(const DimensionTable& table, int64_t id) {
  return {.table = name_for(table),
          .deletes = {{{{kEventId, Condition::Test::Above, std::to_string(id)}}}}};
}

EventLog::EventLog(const DimensionTable& table, const Layout& layout)
    : target_(table.target()), layout_(layout), name_(name_for(table)) {
  // Events from before a snapshot load no longer describe the table.
  const StoredColumns stored = table.state().events_since > 0
                                   ? target_.describe(name_.name).value_or(StoredColumns())
                                   : StoredColumns();
  Schema wanted;
  const auto add = [&](const std::string& alias, const Column& column,
                       const std::string& old_name) {
    const StoredColumn* found = find_named(stored, column.name);
    if (found == nullptr) found = find_named(stored, old_name);
    slots_.push_back({alias, found == nullptr ? std::nullopt : std::optional(*found)});
    wanted.push_back(column);
    wanted.back().type.has_zone = false;
  };
  add("id", kEventId, "");
  add("time", {"dimsmith_time", Type::date_time(6)}, "");
  add("gone", {"dimsmith_deleted", Type::integer(8)}, "");
  add("load", {"dimsmith_load", Type::integer(64)}, "");
  if (layout.sequence) {
    add("sequence", {kSequenceColumn, layout.sequence->compared_as.with_nullable(true)}, "");
  }
  for (const Field& field : layout.fields) {
    add(field.alias, {field.after.name, field.after.type.with_nullable(true)},
        field.before ? field.before->name : "");
  }

  const StoredColumns made = target_.columns_for(wanted);
  for (size_t i = 0; i < slots_.size(); ++i) {
    Slot& slot = slots_[i];
    const bool keeps_kind = slot.before && same_family(slot.before->type, made[i].type);
    slot.after = keeps_kind ? widened_column(target_, *slot.before, made[i].type) : made[i];
    slot.after.name = made[i].name;
    note_difference(slot, evolution_);
  }
  if (!stored.empty()) return;
  evolution_.creation = Evolution::Creation::Replace;
  evolution_.primary_key = {id().after.name};
  evolution_.index = spell_each(layout.key, [](const Field& field) { return field.after.name; });
}

const Slot& EventLog::slot_of(const Slot& field) const {
  return *std::find_if(slots_.begin(), slots_.end(),
                       [&](const Slot& slot) { return slot.alias == field.alias; });
}

int64_t EventLog::last_id() const { return highest_value(target_, name_, id()); }

StoredRows EventLog::read(Engine& engine, const std::string& keys) const {
  std::vector<Slot> key;
  for (const Field& field : layout_.key)
    key.push_back({field.alias, slot_of(field).before, field.after});
  StoredRows rows = read_slots(engine, target_, name_, slots_, among_keys(engine, key, keys));
  const Strings values = spell_each(layout_.fields, [&](const Field& field) {
    return fmt::format("{} AS {}", stored_form(field.alias, slot_of(field).after.type, field),
                       field.alias);
  });
  rows.select = fmt::format(
      "SELECT id, {} AS time, ifNull(gone, 0) AS gone, ifNull(load, 0) AS load, {}{} FROM ({})",
      micros_of("time", Type::date_time(6)),
      layout_.sequence
          ? convert("sequence", slot_of({"sequence"}).after.type, layout_.sequence->compared_as)
                    .value +
                " AS sequence, "
          : "",
      join(values), rows.select);
  return rows;
}

TableChange EventLog::addition(Engine& engine, const std::string& events) const {
  TableChange change{name_, evolution_};
  if (events.empty()) return change;
  const Strings values = spell_each(slots_, [](const Slot& slot) {
    return sql::cast(slot.alias == "time" ? "fromUnixTimestamp64Micro(time, 'UTC')" : slot.alias,
                     slot.after.type.with_nullable(true));
  });
  change.inserts = {
      RowSet{slots_, fmt::format("SELECT {} FROM ({})", join(values), events)}.rows(engine)};
  return change;
}

}  // namespace dimsmith
