#include "transform/read_back.h"

#include "base/error.h"
#include "engine/hash.h"

namespace dimsmith {

void check_read_back(Engine& engine, Target& target, const Layout& layout, const RowSet& written) {
  std::vector<Slot> slots = written.slots;
  for (const Field& field : layout.key) {
    if (!has(aliases_of(slots), field.alias)) slots.push_back(field);
  }
  for (Slot& slot : slots) slot.before = slot.after;
  const StoredRows kept = read_slots(engine, target, layout.table, slots,
                                     {.among = written.only({layout.tk}).rows(engine)});

  Strings sent;
  Strings branches;
  for (size_t i = 0; i < written.slots.size(); ++i) {
    const std::string& alias = written.slots[i].alias;
    sent.push_back("sent_" + alias);
    branches.push_back(fmt::format("{} != {}, ({}, toString({}), toString({}))",
                                   hash_of(engine, {sent.back()}), hash_of(engine, {alias}), i,
                                   sent.back(), alias));
  }
  const auto altered = engine.texts(fmt::format(
      "WITH multiIf({}, (-1, NULL, NULL)) AS found SELECT found.1, found.2, found.3, {} "
      "FROM ({}) AS sent({}) JOIN ({}) AS kept ON sent_tk = tk WHERE found.1 >= 0 LIMIT 1",
      join(branches), shown_key(layout, aliases_of(layout.key)), written.select, join(sent),
      kept.select));
  if (altered.empty()) return;
  const TextRow& row = altered.front();
  const StoredColumn& column = written.slots.at(std::stoul(row[0].value())).after;

  fail(
      "column '{}' holds {}, which the table's {} cannot hold exactly: it reads back as {} (at {})",
      column.name, show_value_or_null(row[1]), column.declared, show_value_or_null(row[2]),
      row[3].value_or(""));
}

}  // namespace dimsmith
