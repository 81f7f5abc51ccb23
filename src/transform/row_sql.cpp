#include "transform/row_sql.h"

#include "base/error.h"
#include "engine/conversion.h"
#include "engine/sql.h"

namespace dimsmith {

std::string raw_column(size_t position) { return fmt::format("v{}", position); }

std::string by_position(const Table& table) {
  Strings names;
  for (size_t i = 0; i < table.schema.size(); ++i) names.push_back(raw_column(i));
  return fmt::format("(SELECT * FROM {}) AS positional({})", table.from, join(names));
}

std::string stored_form(const std::string& value, const Type& from, const Slot& slot) {
  const Type to = slot.after.type.with_nullable(true);
  std::string converted = convert(value, from, to).value;
  if (to.kind != Kind::Float) return converted;
  return sql::cast(fmt::format("if(isNaN({0}), nan, {0} + 0)", converted), to);
}

std::string null_of(const Type& type) { return sql::cast("NULL", type.with_nullable(true)); }

std::string short_hash(const Strings& values) {
  return fmt::format("xxh3(tuple({}))", join(values));
}

Strings key_of(const Layout& layout) {
  return spell_each(
      layout.key, [](const Field& field) { return fmt::format("assumeNotNull({})", field.alias); });
}

std::string shown_key(const Layout& layout, const Strings& values) {
  // A tuple prints its strings quoted and escaped, and its NULLs.
  const std::string printed = fmt::format("toString(tuple({}, 0))", join(values));
  const std::string names =
      join(spell_each(layout.key, [](const Field& f) { return f.after.name; }));
  const bool single = values.size() == 1;
  return fmt::format("concat({}, leftUTF8(toValidUTF8(substring({}, 2, -3)), 100), {})",
                     sql::text(single ? names + " = " : "(" + names + ") = ("), printed,
                     single ? "''" : "')'");
}

std::string micros_of(const std::string& value, const Type& type) {
  return fmt::format("toUnixTimestamp64Micro({})", convert(value, type, Type::date_time(6)).value);
}

StoredRows read_slots(const Engine& engine, Target& target, const TableName& table,
                      const std::vector<Slot>& slots, const Filter& filter, Reads reads) {
  Schema present;
  Strings values;
  for (const Slot& slot : slots) {
    const std::string value = slot.before
                                  ? stored_form(raw_column(present.size()), slot.before->type, slot)
                                  : null_of(slot.after.type);
    values.push_back(fmt::format("{} AS {}", value, slot.alias));
    if (slot.before) present.push_back(slot.before->column());
  }
  if (present.empty()) return {{}, fmt::format("SELECT {} LIMIT 0", join(values))};
  Table staged = with_context(fmt::format("reading table '{}'", table.name), [&] {
    const RowStreamPtr rows = target.read(table, present, filter);
    return reads == Reads::One ? engine.stage_for_one_read(*rows) : engine.stage(*rows);
  });
  std::string select = fmt::format("SELECT {} FROM {}", join(values), by_position(staged));
  if (filter.among) select += " LIMIT 1 BY " + slots.front().alias;
  return {std::move(staged), std::move(select)};
}

StoredRows read_versions(const Engine& engine, Target& target, const Layout& layout,
                         const Filter& filter, Reads reads) {
  StoredRows rows = read_slots(engine, target, layout.table, layout.slots(), filter, reads);
  rows.select =
      fmt::format("SELECT * FROM ({}) WHERE NOT ({})", rows.select, is_unknown_row(layout));
  return rows;
}

StoredRows read_open_values(const Engine& engine, Target& target, const Layout& layout,
                            Reads reads) {
  const bool may_lack_times = layout.start.after.type.nullable && layout.end.after.type.nullable;
  if (may_lack_times) return read_versions(engine, target, layout, {{layout.is_open()}}, reads);
  std::vector<Slot> slots = {layout.tk};
  if (layout.flag) slots.push_back(*layout.flag);
  slots.insert(slots.end(), layout.fields.begin(), layout.fields.end());
  StoredRows rows = read_slots(engine, target, layout.table, slots, {{layout.is_open()}}, reads);
  rows.select =
      fmt::format("SELECT * FROM (SELECT *, 0 AS start, 0 AS finish FROM ({})) WHERE NOT ({})",
                  rows.select, is_unknown_row(layout));
  return rows;
}

Filter among_keys(Engine& engine, const std::vector<Slot>& key, const std::string& keys) {
  if (keys.empty()) return {};
  std::vector<Slot> named_as_now = key;
  for (Slot& slot : named_as_now) {
    if (slot.before) slot.after.name = slot.before->name;
  }
  return {.among = RowSet{named_as_now, keys}.rows(engine)};
}

int64_t highest_value(Target& target, const TableName& table, const Slot& slot) {
  if (!slot.before) return 0;
  const auto rows =
      read_as_text(*target.read(table, {slot.before->column()}, {.highest = slot.before->name}));
  return rows.empty() ? 0 : parse_number<int64_t>(rows[0][0].value_or("")).value_or(0);
}

std::string is_unknown_row(const Layout& layout) {
  Strings signs = {"ifNull(tk, 0) < 1", "isNull(start) AND isNull(finish)"};
  for (const Field& field : layout.key) signs.push_back(fmt::format("isNull({})", field.alias));
  return sql::any_of(signs);
}

std::string flag_state(const Layout& layout) {
  if (!layout.flag) return "toUInt8(1)";
  const bool is_text = layout.flag->after.type.kind == Kind::String;
  return fmt::format("toUInt8(ifNull({}, 2))",
                     is_text ? "upper(left(flag, 1)) IN ('Y', 'T', '1', 'C')" : "flag != 0");
}

std::string flag_value(const Layout& layout, const std::string& is_set) {
  const Slot& flag = layout.flag.value();
  const auto& [set, cleared] = layout.flag_words;
  const bool is_text = flag.after.type.kind == Kind::String;
  return sql::cast(is_text ? fmt::format("if({}, '{}', '{}')", is_set, set, cleared) : is_set,
                   flag.after.type.with_nullable(true));
}

Rows RowSet::rows(Engine& engine) const {
  return
      [&engine, sql = select, schema = columns_after(slots)] { return engine.stream(sql, schema); };
}

RowSet RowSet::only(std::vector<Slot> wanted) const {
  std::string narrower = fmt::format("SELECT {} FROM ({})", join(aliases_of(wanted)), select);
  return {std::move(wanted), std::move(narrower)};
}

}  // namespace dimsmith
