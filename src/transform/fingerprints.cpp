#include "transform/fingerprints.h"

#include "base/digest.h"
#include "base/error.h"
#include "base/log.h"
#include "engine/sql.h"
#include "transform/row_sql.h"

namespace dimsmith {
namespace {

Schema fingerprint_schema(const Layout& layout) {
  Schema schema;
  for (const Field& field : layout.key) {
    schema.push_back({"k" + field.alias, field.after.type.with_nullable(false)});
  }
  schema.push_back({"hash", Type::parse("UInt128")});
  return schema;
}

/// `soundness` is 1 for a row that needs no attention beyond its values.
Table fingerprint(Engine& engine, const Layout& layout, const std::string& rows,
                  const std::string& soundness) {
  Strings compared = {soundness};
  for (const Field& field : layout.fields) {
    if (!field.is_key && field.on_change != OnChange::Ignore) compared.push_back(field.alias);
  }
  Strings values = key_of(layout);
  values.push_back(hash_of(compared));
  return engine.materialize(fmt::format("SELECT * FROM (SELECT {} FROM ({})) AS t({})",
                                        join(values), rows,
                                        join(names_of(fingerprint_schema(layout)))));
}

}  // namespace

Table fingerprints_of(Engine& engine, const Layout& layout, const Incoming& incoming) {
  return fingerprint(engine, layout, incoming.select(), "toUInt8(if(suspect, 3, 1))");
}

Table touched_keys(Engine& engine, const Layout& layout, const Table& incoming,
                   const Table& baseline, bool with_missing) {
  Strings key = names_of(fingerprint_schema(layout));
  key.pop_back();
  // The weights add up to their sum only for one row on each side.
  constexpr uint64_t kBaselineWeight = uint64_t{1} << 32U;
  return engine.materialize(fmt::format(
      "SELECT {0} FROM (SELECT *, toUInt64(1) AS weight FROM {1} UNION ALL SELECT *, {3} FROM {2}) "
      "GROUP BY {0} HAVING (sum(weight) != {3} + 1 OR groupBitXor(hash) != 0) AND {4}",
      join(key), incoming.from, baseline.from, kBaselineWeight,
      with_missing ? "1" : fmt::format("sum(weight) % {} > 0", kBaselineWeight)));
}

Checksum open_checksum(Target& target, const Layout& layout, Filter filter) {
  std::vector<Slot> slots(layout.fields.begin(), layout.fields.end());
  // A checksum notices NULL in any column. It only has to tell in which where NULL is expected.
  for (size_t i = 0; i < slots.size(); ++i)
    slots[i].after.type.nullable &= layout.fields[i].recorded.type.nullable;
  if (layout.flag) slots.push_back(*layout.flag);
  filter.conditions.push_back(layout.is_open());
  return target.checksum(layout.table, columns_after(slots), filter);
}

BaselineCache::BaselineCache(const fs::path& state_folder, const DimensionTable& table)
    : table_(table) {
  const fs::path stem = state_folder / "cache" / sha256_hex(table.identity()).substr(0, 24);
  rows_file_ = stem.string() + ".native";
  seal_file_ = stem.string() + ".seal";
}

Baseline BaselineCache::load(Engine& engine, const Layout& layout) const {
  Baseline baseline;
  if (layout.evolution.empty()) {
    // Taken before any read, so that an edit in between fails the next load's comparison.
    baseline.checksum = open_checksum(table_.target(), layout);
    if (std::optional<Table> cached = read(engine, layout, baseline.checksum)) {
      return {std::move(*cached), baseline.checksum, true};
    }
  }
  log::debug("reading the open versions of table '{}'", layout.table.name);
  const StoredRows open = read_versions(engine, table_.target(), layout, {{layout.is_open()}});
  baseline.fingerprints = fingerprint(engine, layout, open.select, flag_state(layout));
  return baseline;
}

std::optional<Table> BaselineCache::read(Engine& engine, const Layout& layout,
                                         const Checksum& checksum) const {
  try {
    const std::string sealed = read_file(seal_file_);
    const std::string structure = sql::structure(fingerprint_schema(layout));
    Table copy =
        engine.materialize("SELECT * FROM " + engine.read_file(rows_file_, "Native", structure));
    if (sealed == seal(engine, layout, {copy, checksum})) return copy;
  } catch (const Error& error) {
    log::debug("no usable cache: {}", error.what());
  }
  return std::nullopt;
}

void BaselineCache::save(Engine& engine, const Layout& layout, const Baseline& baseline) const {
  try {
    make_folder(rows_file_.parent_path(), 0700);
    engine.write_file("SELECT * FROM " + baseline.fingerprints.from, "Native", rows_file_);
    write_atomically(seal_file_, seal(engine, layout, baseline), 0600);
  } catch (const Error& error) {
    log::warn("the next load of table '{}' will be slower: {}", layout.table.name, error.what());
  }
}

void BaselineCache::remove() const {
  fs::remove(seal_file_);
  fs::remove(rows_file_);
}

/// Covers all that the fingerprints depend on, and the fingerprints themselves, so that a stale,
/// torn or damaged cache never matches.
std::string BaselineCache::seal(Engine& engine, const Layout& layout,
                                const Baseline& baseline) const {
  std::string basis =
      fmt::format("{} {} {} {} {}\n", baseline.checksum.rows, baseline.checksum.sum,
                  layout.table.zone.name(), table_.rules().close_missing, layout.end.after.name);
  for (const Field& field : layout.fields) {
    basis += fmt::format("{} {} {} {}\n", sql::name(field.after.name), field.after.type.name,
                         field.is_key, field.on_change == OnChange::Ignore);
  }
  basis +=
      engine.run("SELECT count(), sum(cityHash64(*)) FROM " + baseline.fingerprints.from, "TSV");
  return fmt::format("dimsmith cache 1 {}\n", sha256_hex(basis));
}

}  // namespace dimsmith
