#include "transform/examples.h"

namespace dimsmith {
namespace {

std::string name_of(uint64_t Counts::*kind) {
  if (kind == &Counts::inserted) return "inserted";
  if (kind == &Counts::versioned) return "versioned";
  return kind == &Counts::closed ? "closed" : "overwritten";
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

}  // namespace

std::vector<ChangedKey> describe_examples(const Changes& changes, const Layout& layout) {
  std::vector<ChangedKey> keys;
  for (const Example& example : changes.examples) {
    const Pool& pool = *changes.pool;
    ChangedKey& key =
        keys.emplace_back(ChangedKey{name_of(example.kind), pool.shown_key_of(example.any_row)});
    const TextRow before = values_of(pool, layout, example.before);
    const TextRow after = values_of(pool, layout, example.after);
    for (size_t i = 0; i < before.size(); ++i) {
      if (layout.fields[i].is_key || before[i] == after[i]) continue;
      key.values.push_back({layout.fields[i].after.name, before[i], after[i]});
    }
  }
  return keys;
}

}  // namespace dimsmith
