#include "convert/kettle/steps/steps.h"
#include "convert/kettle/steps/warehouse.h"
#include "data/schema.h"

namespace dimsmith::kettle {
namespace {

/// `name` is the column's here, and `rename` the field's.
Field value_of(const Warehouse& table, const Stream& rows, const Xml& value) {
  const std::string field = value.text("rename");
  return table.bind(rows, field.empty() ? value.text("name") : field, value.text("name"));
}

}  // namespace

void insert_update(Step& step) {
  const Warehouse table(step, "lookup/");
  Stream rows = step.input();
  step.output(rows);
  std::vector<Field> keys = table.keys_of(rows, step.xml.all("lookup/key"));
  std::vector<Field> inserted_keys, updated, insert_only;
  for (const Xml& value : step.xml.all("lookup/value")) {
    const Field column = value_of(table, rows, value);
    if (find_named(keys, column.name) != nullptr) {
      add_column(keys, column);
      inserted_keys.push_back(column);
    } else {
      const bool is_updated = value.flag("update", true) && !step.xml.flag("update_bypassed");
      add_column(is_updated ? updated : insert_only, column);
    }
  }
  for (const Field& key : keys) {
    if (find_named(inserted_keys, key.name) != nullptr) continue;
    step.refuse(fmt::format("the key {} is not among its values, so Kettle inserts rows without it",
                            show_value(key.name)));
  }

  // Of a key's rows, Kettle inserts the first, and updates it with each of the others.
  if (!updated.empty() && !rows.is_unique(keys) && !rows.order().empty()) {
    const std::string window =
        fmt::format("OVER (PARTITION BY {} ORDER BY {})",
                    join(spell_each(keys, std::mem_fn(&Field::sql))), rows.order());
    for (Field& column : insert_only) {
      column.sql = fmt::format("first_value({}) RESPECT NULLS {}", column.sql, window);
      column = rows.window(column.name, column);
    }
  }
  rows.keep_one(keys, updated.empty() ? Stream::Keep::First : Stream::Keep::Last);
  table.upsert(rows, keys, updated, insert_only);
}

void update_rows(Step& step) {
  step.refuse_if_set(step.xml, {"ignore_flag_field"});
  const Warehouse table(step, "lookup/");
  Stream rows = step.input();
  step.output(rows);
  const std::vector<Field> keys = table.keys_of(rows, step.xml.all("lookup/key"));
  if (keys.empty()) return;
  std::vector<Field> updated;
  for (const Xml& value : step.xml.all("lookup/value"))
    add_column(updated, value_of(table, rows, value));

  const std::string found = table.look_up(rows, {.keys = keys}, {keys.front().name}).front().sql;
  const bool skips = step.xml.flag("error_ignored") || step.xml.flag("skip_lookup");
  rows.filter(skips ? found + " IS NOT NULL"
                    : failing_if(step, "1", found + " IS NULL", "a key is not in the table"));
  rows.keep_one(keys, Stream::Keep::Last);
  table.upsert(rows, keys, updated, {});
}

}  // namespace dimsmith::kettle
