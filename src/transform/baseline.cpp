#include "transform/baseline.h"

#include "base/digest.h"
#include "base/error.h"
#include "base/log.h"
#include "engine/sql.h"

namespace dimsmith {
namespace {

std::string seal(const std::string& description, const Checksum& checksum) {
  return fmt::format("dimsmith cache 1 {}\n",
                     sha256_hex(fmt::format("{} {} {}", checksum.rows, checksum.sum, description)));
}

}  // namespace

Checksum open_checksum(Target& target, const Layout& layout, Filter filter) {
  std::vector<Slot> slots(layout.fields.begin(), layout.fields.end());
  // A checksum notices NULL in any column. It only has to tell in which where NULL is expected.
  for (size_t i = 0; i < slots.size(); ++i)
    slots[i].after.type.nullable &= layout.fields[i].recorded.type.nullable;
  if (layout.flag) slots.push_back(*layout.flag);
  filter.conditions.push_back(layout.is_open());
  return target.checksum(layout.table, columns_after(slots), filter);
}

Table open_fingerprints(Engine& engine, Target& target, const Fingerprinter& prints) {
  log::debug("reading the open versions of table '{}'", prints.layout().table.name);
  const StoredRows open = read_open_values(engine, target, prints.layout(), Reads::One);
  return engine.store(prints.of(open), prints.schema());
}

BaselineCache::BaselineCache(const fs::path& state_folder, const DimensionTable& table)
    : table_(table) {
  const fs::path stem = state_folder / "cache" / sha256_hex(table.identity()).substr(0, 24);
  rows_file_ = stem.string() + ".native";
  aside_file_ = stem.string() + ".new";
  seal_file_ = stem.string() + ".seal";
}

Baseline BaselineCache::load(Engine& engine, const Fingerprinter& prints) const {
  const Layout& layout = prints.layout();
  Baseline baseline;
  if (layout.evolution.empty()) {
    // Taken before any read, so that an edit in between fails the next load's comparison.
    baseline.checksum = open_checksum(table_.target(), layout);
    if (std::optional<Table> cached = read(engine, prints, baseline.checksum)) {
      return {std::move(*cached), baseline.checksum, true};
    }
  }
  baseline.fingerprints = open_fingerprints(engine, table_.target(), prints);
  return baseline;
}

std::optional<Table> BaselineCache::read(Engine& engine, const Fingerprinter& prints,
                                         const Checksum& checksum) const {
  try {
    const std::string sealed = read_file(seal_file_);
    const std::string from =
        engine.read_file(rows_file_, "Native", sql::structure(prints.schema()));
    Table copy = engine.store("SELECT * FROM " + from, prints.schema());
    if (sealed == seal(describe(engine, prints, copy), checksum)) return copy;
  } catch (const Error& error) {
    log::debug("no usable cache: {}", error.what());
  }
  return std::nullopt;
}

std::string BaselineCache::write_aside(Engine& engine, const Fingerprinter& prints,
                                       const Table& fingerprints) const {
  make_folder(rows_file_.parent_path(), 0700);
  engine.write_file("SELECT * FROM " + fingerprints.from, "Native", aside_file_);
  return describe(engine, prints, fingerprints);
}

void BaselineCache::switch_to(const std::string& description, const Checksum& checksum) const {
  fs::rename(aside_file_, rows_file_);
  write_atomically(seal_file_, seal(description, checksum), 0600);
}

void BaselineCache::remove() const {
  for (const fs::path& file : {seal_file_, rows_file_, aside_file_}) fs::remove(file);
}

/// Covers all that the fingerprints depend on, and the fingerprints themselves, so that a stale,
/// torn or damaged cache never matches.
std::string BaselineCache::describe(Engine& engine, const Fingerprinter& prints,
                                    const Table& fingerprints) const {
  return fmt::format(
      "{}\n{}{}", table_.rules().close_missing, prints.recipe(),
      engine.run("SELECT count(), sum(cityHash64(*)) FROM " + fingerprints.from, "TSV"));
}

}  // namespace dimsmith
