#include "transform/key_versions.h"

#include "base/error.h"
#include "engine/conversion.h"
#include "engine/sql.h"

namespace dimsmith {

std::string typed_key(Engine& engine, const Layout& layout, const Strings& parts) {
  if (parts.size() != layout.key.size()) {
    fail_usage("the key of table '{}' is ({}), so give {}", layout.table.name,
               join(spell_each(layout.key, [](const Field& field) { return field.after.name; })),
               count_of(layout.key.size(), "value"));
  }
  Strings values;
  for (size_t i = 0; i < parts.size(); ++i) {
    const Field& field = layout.key[i];
    const std::string text = sql::text(parts[i]);
    const std::string lossy = convert(text, Type::text(), field.after.type).lossy;
    if (!lossy.empty() && engine.texts("SELECT " + lossy).at(0).at(0) != "0") {
      fail_usage("{} is no value of the key column '{}', which is {}", show_value(parts[i]),
                 field.after.name, field.after.declared);
    }
    values.push_back(fmt::format("assumeNotNull({}) AS {}", stored_form(text, Type::text(), field),
                                 field.alias));
  }
  return "SELECT " + join(values);
}

KeyRows read_key(Engine& engine, Target& target, const Layout& layout, const TableName& table,
                 std::vector<Slot> slots, const std::string& key) {
  StoredRows rows = read_slots(engine, target, table, slots,
                               among_keys(engine, {layout.key.begin(), layout.key.end()}, key));
  rows.select = fmt::format("SELECT * FROM ({}) WHERE ({}) IN ({})", rows.select,
                            join(aliases_of(layout.key)), key);
  const uint64_t count = engine.count(rows.select);
  return {std::move(slots), std::move(rows), count};
}

KeyRows read_key_versions(Engine& engine, const DimensionTable& table, const Layout& layout,
                          const std::string& key) {
  KeyRows found = read_key(engine, table.target(), layout, layout.table,
                           with_other_columns(layout.slots(), table.columns()), key);
  found.rows.select += " ORDER BY start NULLS FIRST, version";
  return found;
}

}  // namespace dimsmith
