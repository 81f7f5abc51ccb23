#include "transform/evolution.h"

#include "base/error.h"

namespace dimsmith {
namespace {

StoredColumn column_for(const ColumnMaker& target, const std::string& name, const Type& type) {
  return target.columns_for({{name, type}}).front();
}

bool is_number(const Type& type) { return type.is_exact_number() || type.kind == Kind::Float; }

/// Whether values of another family may go into a column, each checked on its way.
bool may_convert(const Field& field, const RecordedColumn* last) {
  const Type& from = field.selected;
  const Type& to = field.before->type;
  if (from.name == "Nothing") return true;
  const bool related = (is_number(from) && is_number(to)) || (from.is_time() && to.is_time());
  if (!from.guessed) {
    // Other tools keep dates in DATETIME and amounts in DOUBLE. That is no change of the SELECT's.
    return related && (last == nullptr || same_family(last->selected, from));
  }
  // A file's values only suggest a type. Whole numbers and dates still print as the file has them.
  return related || from.kind == Kind::String ||
         (to.kind == Kind::String && (from.kind == Kind::Integer || from.kind == Kind::Date));
}

[[noreturn]] void refuse_change_of_kind(const DimensionTable& table, const Field& field) {
  const StoredColumn& stored = *field.before;
  const Type wanted = field.selected.with_nullable(stored.type.nullable);
  const Evolution by_hand{.changed = {{stored, column_for(table.target(), stored.name, wanted)}}};
  fail(
      "column '{}' is {} in the SELECT but {} in table '{}', and converting it could lose data. "
      "Cast it in the SELECT, or convert the table by hand:\n  {};",
      field.after.name, field.selected.name, stored.declared, table.name().name,
      join(table.target().ddl(table.name().name, by_hand), ";\n  "));
}

bool should_widen(const DimensionTable& table, const RecordedColumn* last, const Field& field) {
  // An indexed column cannot lose its limit, so its values are checked against it.
  const Type selected = field.selected.plain();
  if (field.is_key && selected.kind == Kind::String && selected.length == 0) return false;
  // An adopted table keeps its types until the SELECT's own grow.
  return !table.state().adopted || (last != nullptr && !last->selected.holds(field.selected));
}

/// The type in which readers get the column.
Type logical_type(const RecordedColumn* last, const Field& field) {
  const Type& selected = field.selected;
  if (!field.before) return selected.name == "Nothing" ? field.after.type : selected;
  if (!same_family(selected, field.after.type) || selected.name == "Nothing") {
    return field.after.type;
  }
  if (last != nullptr && same_family(last->type, selected)) {
    const bool nested = selected.kind == Kind::Nested && last->type.kind == Kind::Nested;
    return nested ? selected : widest(last->type, selected);
  }
  return selected.plain().kind == selected.kind ? widest(field.after.type, selected) : selected;
}

}  // namespace

StoredColumn widened_column(const ColumnMaker& target, const StoredColumn& stored,
                            const Type& type) {
  if (stored.type.holds(type.plain())) return stored;
  Type both = widest(stored.type, type.plain()).with_nullable(stored.type.nullable);
  both.has_zone = stored.type.has_zone;
  StoredColumn wider = column_for(target, stored.name, both);
  return wider.type.holds(stored.type) && !stored.type.holds(wider.type) ? wider : stored;
}

void evolve_field(const DimensionTable& table, const RecordedColumn* last, Field& field) {
  const std::string name = field.after.name;
  const bool converts = table.rules().storing.converts;
  if (field.before) {
    StoredColumn& stored = *field.before;
    if (stored.generated) fail("column '{}' is computed by the database; leave it out", name);
    if (stored.takes_any_type && (last == nullptr || last->declared != stored.declared)) {
      stored.type =
          column_for(table.target(), name, field.selected).type.with_nullable(stored.type.nullable);
    }
    field.after = stored;
    if (!same_family(stored.type, field.selected) || field.selected.name == "Nothing") {
      if (!converts && !may_convert(field, last)) refuse_change_of_kind(table, field);
    } else if (!converts && should_widen(table, last, field)) {
      field.after = widened_column(table.target(), stored, field.selected);
    }
    field.after.name = name;
    if (!converts && last != nullptr && !last->selected.nullable && field.selected.nullable &&
        !field.is_key) {
      field.after.type.nullable = true;
    }
  }
  field.recorded = {.name = name,
                    .selected = field.selected,
                    .type = logical_type(last, field).with_nullable(field.selected.nullable),
                    .declared = field.after.declared};
}

void note_difference(const Slot& slot, Evolution& evolution) {
  if (!slot.before) {
    evolution.added.push_back(slot.after);
  } else if (slot.before->column() != slot.after.column()) {
    evolution.changed.push_back({*slot.before, slot.after});
  }
}

}  // namespace dimsmith
