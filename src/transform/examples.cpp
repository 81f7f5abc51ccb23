#include "transform/examples.h"

#include <fmt/core.h>

namespace dimsmith {
namespace {

std::string name_of(uint64_t Counts::*kind) {
  if (kind == &Counts::inserted) return "inserted";
  if (kind == &Counts::versioned) return "versioned";
  return kind == &Counts::closed ? "closed" : "overwritten";
}

ChangedKey difference(std::string change, std::string key, const Layout& layout,
                      const TextRow& before, const TextRow& after) {
  ChangedKey changed{std::move(change), std::move(key)};
  for (size_t i = 0; i < layout.fields.size(); ++i) {
    if (layout.fields[i].is_key || before[i] == after[i]) continue;
    changed.values.push_back({layout.fields[i].after.name, before[i], after[i]});
  }
  return changed;
}

/// The fields of a version, whose groups may come from different rows.
TextRow values_of(const Pool& pool, const Layout& layout, const timeline::Cells& cells) {
  TextRow values(layout.fields.size());
  for (size_t g = 0; g < cells.size(); ++g) {
    const TextRow row = pool.values_of(cells[g].row);
    const Strings group = aliases_of(pool.columns_of(g));
    for (size_t i = 0; i < values.size(); ++i) {
      if (has(group, layout.fields[i].alias)) values[i] = row[i];
    }
  }
  return values;
}

/// A new table's rows never went through a pool.
std::vector<ChangedKey> first_inserts(Engine& engine, const RowSet& inserts, const Layout& layout) {
  RowSet shown = inserts.only({layout.fields.begin(), layout.fields.end()});
  shown.select =
      fmt::format("SELECT *, {} FROM ({}) LIMIT {}", shown_key(layout, aliases_of(layout.key)),
                  shown.select, Example::kMostOfAKind);
  std::vector<ChangedKey> keys;
  for (const TextRow& row : read_as_text(*engine.query(shown.select))) {
    keys.push_back(
        difference("inserted", row.back().value(), layout, TextRow(layout.fields.size()), row));
  }
  return keys;
}

}  // namespace

std::vector<ChangedKey> describe_examples(Engine& engine, const Changes& changes,
                                          const Layout& layout) {
  if (!changes.pool && changes.inserts) return first_inserts(engine, *changes.inserts, layout);
  std::vector<ChangedKey> keys;
  for (const Example& example : changes.examples) {
    const Pool& pool = *changes.pool;
    keys.push_back(difference(name_of(example.kind), pool.shown_key_of(example.any_row), layout,
                              values_of(pool, layout, example.before),
                              values_of(pool, layout, example.after)));
  }
  return keys;
}

}  // namespace dimsmith
