#include "convert/kettle/steps/steps.h"
#include "convert/kettle/steps/warehouse.h"

namespace dimsmith::kettle {

void combination_lookup(Step& step) {
  step.refuse_if_set(step.xml, {"crc"});
  const Warehouse table(step);
  Stream rows = step.input();
  const std::vector<Xml> listed = step.xml.all("fields/key");
  std::vector<Field> keys;
  for (const Xml& key : listed)
    add_column(keys, table.bind(rows, key.text("name"), key.text("lookup")));
  if (keys.empty()) fail("it has no key");
  if (step.xml.text("fields/return/creation_method") == "sequence") {
    step.note(fmt::format("new technical keys follow the table's highest, not the sequence {}",
                          show_value(step.xml.text("sequence"))));
  }

  Stream combinations = rows;
  combinations.keep_one(keys, Stream::Keep::First);
  std::vector<Field> stamps;
  if (const std::string name = step.xml.text("last_update_field"); !name.empty())
    stamps.push_back(combinations.define(table.column(name), step.values.now()));
  const std::string tk_field = step.xml.text("fields/return/name");
  const std::string tk = table.column(tk_field);
  const std::string transform = table.upsert(combinations, keys, {}, stamps, tk);

  const std::string found = table
                                .look_up(rows,
                                         {.keys = keys,
                                          .nulls_match = true,
                                          .loaded = {.attributes = {{"transform", transform}}}},
                                         {tk})
                                .front()
                                .sql;
  const std::string value =
      failing_if(step, fmt::format("assumeNotNull({})", found), found + " IS NULL",
                 "a key differs from what the table made of it");
  if (step.xml.flag("replace")) {
    Strings removed;
    for (const Xml& key : listed) {
      if (!has(removed, key.text("name"))) rows.remove(removed.emplace_back(key.text("name")));
    }
  }
  rows.add(tk_field, {value, ValueType::Integer, false});
  step.output(rows);
}

}  // namespace dimsmith::kettle
