#include "transform/incoming.h"

#include "base/error.h"
#include "engine/conversion.h"
#include "engine/sql.h"
#include "transform/limits.h"
#include "transform/row_sql.h"

namespace dimsmith {
namespace {

constexpr int kKeysShown = 3;

Conversion convert_control(const Control& control, const Type& to) {
  return convert(raw_column(control.position), control.column.type, to);
}

std::string stored_value(const Field& field) {
  return stored_form(raw_column(field.position), field.selected, field);
}

std::string lossy(const Field& field) {
  return convert(raw_column(field.position), field.selected, field.after.type).lossy;
}

void require_type(const std::optional<Control>& control, std::string_view role, bool serves) {
  if (serves) return;
  fail("column '{}' is {}, which cannot serve as {}", control->column.name,
       control->column.type.name, role);
}

}  // namespace

Incoming::Incoming(const Layout& layout, Table result)
    : layout_(layout), result_(std::move(result)) {
  if (layout.effective) {
    const Type& type = layout.effective->column.type;
    require_type(layout.effective, "the effective time",
                 type.is_time() || type.kind == Kind::String || type.name == "Nothing");
  }
  if (layout.sequence) {
    require_type(layout.sequence, "the sequence",
                 layout.sequence->column.type.plain().kind == layout.sequence->column.type.kind);
  }
}

std::string Incoming::gone() const {
  if (!layout_.deleted) return "toUInt8(0)";
  const Type& type = layout_.deleted->column.type;
  const std::string mark = raw_column(layout_.deleted->position);
  if (type.is_time()) return fmt::format("isNotNull({})", mark);
  const bool is_number = type.is_exact_number();
  return fmt::format("toUInt8(ifNull({} != 0, 0))",
                     is_number ? mark : convert_control(*layout_.deleted, Type::boolean()).value);
}

std::string Incoming::select(const Strings& as_they_are) const {
  Strings values;
  Strings suspicions = {"0"};
  for (const Field& field : layout_.fields) {
    if (has(as_they_are, field.alias)) {
      values.push_back(fmt::format("{} AS {}", raw_column(field.position), field.alias));
      continue;
    }
    const std::string value = layout_.deleted && !field.is_key
                                  ? fmt::format("if(gone, NULL, {})", stored_value(field))
                                  : stored_value(field);
    values.push_back(fmt::format("{} AS {}", value, field.alias));
    suspicions.push_back(lossy(field));
    if (field.is_key) suspicions.push_back(fmt::format("isNull({})", field.alias));
  }
  const auto& effective = layout_.effective;
  const auto& sequence = layout_.sequence;
  return fmt::format(
      "SELECT {}, {} AS time, {} AS gone, {} AS sequence, toUInt8({}) AS suspect FROM {}",
      join(values),
      effective ? micros_of(raw_column(effective->position), effective->column.type)
                : null_of(Type::integer(64)),
      gone(), sequence ? convert_control(*sequence, sequence->compared_as).value : "NULL",
      sql::any_of(suspicions), by_position(result_));
}

std::string Incoming::with_keys(const std::string& keys) const {
  const Strings key = spell_each(layout_.key, [](const Field& field) {
    return fmt::format("assumeNotNull({})", stored_value(field));
  });
  return fmt::format("SELECT * FROM {} WHERE ({}) IN ({})", by_position(result_), join(key), keys);
}

std::vector<Incoming::Fault> Incoming::faults(bool are_events) const {
  std::vector<Fault> faults;
  const auto add = [&](const std::string& condition, size_t position, const std::string& reason) {
    if (!condition.empty()) faults.push_back({condition, position, reason});
  };
  for (const Field& field : layout_.fields) {
    for (const auto& [condition, reason] :
         limits_of(raw_column(field.position), field.selected, field.after, field.is_key)) {
      const bool ignored_in_deletes = layout_.deleted && !field.is_key && !condition.empty();
      add(ignored_in_deletes ? fmt::format("NOT {} AND ({})", gone(), condition) : condition,
          field.position, reason);
    }
  }
  if (const auto& deleted = layout_.deleted; deleted && deleted->column.type.kind == Kind::String) {
    add(convert_control(*deleted, Type::boolean()).lossy, deleted->position,
        "which is neither true nor false");
  }
  if (const auto& sequence = layout_.sequence) {
    add(convert_control(*sequence, sequence->compared_as).lossy, sequence->position,
        fmt::format("but the sequence of earlier events is {}", sequence->compared_as.name));
  }
  if (!layout_.effective) return faults;
  const size_t position = layout_.effective->position;
  const Column& column = layout_.effective->column;
  const std::string time = micros_of(raw_column(position), column.type);
  add(convert_control(*layout_.effective, Type::date_time(6)).lossy, position,
      "which is not a time in whole microseconds");
  if (are_events) {
    add(fmt::format("isNull({})", time), position, "but an event needs its time");
    add(outside(time, midnight(1, 1, 1), layout_.open_from()), position,
        fmt::format(
            "but versions must start before {}, which marks an open end",
            layout_.open_reading == kOpenFrom ? "2199" : format_time(layout_.open_reading)));
    if (layout_.storing.converts) return faults;
    for (const Slot* slot : {&layout_.start, &layout_.end}) {
      add(convert_control(*layout_.effective, slot->after.type).lossy, position,
          fmt::format("which the table's {} {} cannot hold exactly", slot->after.name,
                      slot->after.declared));
    }
  }
  return faults;
}

void Incoming::check_values(Engine& engine, bool are_events) const {
  const std::vector<Fault> all = faults(are_events);
  if (all.empty() || rows() == 0) return;
  Strings branches;
  for (size_t i = 0; i < all.size(); ++i) {
    branches.push_back(fmt::format("ifNull({}, 0), {}", all[i].condition, i));
  }
  const auto first = engine.texts(fmt::format("SELECT min(multiIf({}, {})) FROM {}", join(branches),
                                              all.size(), by_position(result_)));
  const size_t index = std::stoul(first.at(0).at(0).value());
  if (index == all.size()) return;

  const Fault& fault = all[index];
  const Strings key =
      spell_each(layout_.key, [](const Field& f) { return raw_column(f.position); });
  const TextRow found =
      engine.texts(fmt::format("SELECT count(), groupArray(1)(tuple(toString({})))[1].1, "
                               "arrayStringConcat(groupArray({})({}), '; ') FROM {} WHERE {}",
                               raw_column(fault.position), kKeysShown, shown_key(layout_, key),
                               by_position(result_), fault.condition))[0];
  fail("column '{}' holds {}, {} ({}, as at {})", result_.schema[fault.position].name,
       show_value_or_null(found[1]), fault.reason, count_of(std::stoull(*found[0]), "row"),
       *found[2]);
}

void Incoming::check_keys_unique(Engine& engine) const {
  if (rows() < 2) return;
  const Strings key = key_of(layout_);
  const Strings shown =
      spell_each(engine.texts(fmt::format(
                     "SELECT {}, count() FROM ({}) GROUP BY {} HAVING count() > 1 "
                     "ORDER BY {} LIMIT {}",
                     shown_key(layout_, key), select(), join(key), join(key), kKeysShown)),
                 [](const TextRow& row) { return fmt::format("{} in {} rows", *row[0], *row[1]); });
  if (!shown.empty()) fail("duplicate key: the SELECT gives {}", join(shown, "; "));
}

}  // namespace dimsmith
