#include "transform/dimension_load.h"

#include <algorithm>

#include "base/error.h"
#include "base/log.h"
#include "data/native.h"
#include "engine/sql.h"
#include "transform/event_repairs.h"
#include "transform/storing.h"

namespace dimsmith {
namespace {

/// What the table's newest open version ends with, or what ours would.
std::optional<Micros> open_end_of(Engine& engine, const DimensionTable& table,
                                  const Layout& layout) {
  const Type& type = layout.end.after.type;
  const Zone zone = native::zone_of(type, layout.table.zone);
  if (table.exists() && !table.is_recorded()) {
    // All open rows are read only if the one with the highest tk is an unknown row.
    for (const std::string& highest : {layout.tk.after.name, std::string()}) {
      const StoredRows open =
          read_versions(engine, table.target(), layout, {{layout.is_open()}, nullptr, highest});
      for (const TextRow& row :
           engine.texts(fmt::format("SELECT {} FROM ({}) ORDER BY tk DESC LIMIT 1",
                                    micros_of("finish", type), open.select))) {
        return row[0] ? parse_number<Micros>(*row[0]) : std::nullopt;
      }
    }
  }
  const std::optional<Micros> reading = table.state().open_end;
  if (!reading) return std::nullopt;
  return zone.to_instant(floor_to(*reading, native::tick(type)));
}

std::unique_ptr<PendingRows> rows_as_stored(Engine& engine, const DimensionTable& table,
                                            const Connection& connection, PendingRows& rows) {
  const Dimension& rules = table.rules();
  if (!changes_values(rules.storing)) return nullptr;
  return as_stored(engine,
                   {rules.storing, connection, table.name(),
                    table.exists() ? table.columns() : StoredColumns(), rules.key, rules.effective},
                   rows);
}

}  // namespace

DimensionLoad::DimensionLoad(Engine& engine, const Transform& transform,
                             const Connection& connection, PendingRows& rows, LoadOptions options)
    : engine_(engine),
      connection_(connection),
      options_(std::move(options)),
      transform_(transform.name),
      table_(transform.dimension.value(), connection, options_.access),
      rows_as_stored_(rows_as_stored(engine, table_, connection, rows)),
      rows_(rows_as_stored_ ? *rows_as_stored_ : rows),
      layout_(Layout::for_load(table_, rows_.schema())),
      prints_(layout_, rows_.carriers()) {
  refuse_rival_load();
  settle_basis();
  if (!are_events() && connection.account() != engine.server())
    cache_.emplace(options_.state_folder, table_);
  if (are_events() || !table_.exists() || touches_all()) return;
  coming_baseline_ = aside([this](Engine& session) {
    return cache_ ? cache_->load(session, prints_)
                  : Baseline{open_fingerprints(session, table_.target(), prints_)};
  });
}

void DimensionLoad::settle_basis() {
  const TableState& state = table_.state();
  basis_ = {
      .are_events = table_.rules().input == Dimension::Input::Changes,
      .close_missing = table_.rules().close_missing,
      .time = layout_.storable(options_.time),
      .stamp = options_.time,
      .open_end = open_end_of(engine_, table_, layout_),
      .last_tk = std::max(state.last_tk, highest_value(table_.target(), layout_.table, layout_.tk)),
  };
  if (table_.rules().unknown_row)
    basis_.last_tk = std::max(basis_.last_tk, table_.rules().unknown_key);
  if (options_.time >= layout_.open_from()) {
    fail("the load time {} is not before the open end of table '{}'", format_time(options_.time),
         layout_.table.name);
  }
  if (are_events()) {
    EventLog::settle_sequence(table_, layout_);
    basis_.last_event_id = events_.emplace(table_, layout_).last_id();
  } else if (options_.time < state.last_load_time) {
    fail(
        "the load time {} is before the last load of table '{}', at {}; a snapshot cannot change "
        "the past",
        format_time(options_.time), layout_.table.name, format_time(*state.last_load_time));
  }
}

/// Events that lack another load's column would be remembered beside that one's, as if they had it.
void DimensionLoad::refuse_rival_load() const {
  const std::string& other = table_.newest_record().transform;
  if (!layout_.storing.converts || table_.rules().input != Dimension::Input::Changes ||
      !table_.is_recorded() || other == transform_ || options_.allow_deletes)
    return;
  for (const RecordedColumn& column : table_.state().columns) {
    const auto loads_it = [&](const Field& field) {
      return field.before && field.before->name == column.name;
    };
    if (table_.column(column.name) == nullptr || std::ranges::any_of(layout_.fields, loads_it))
      continue;
    fail(
        "transform '{}' keeps the history of column '{}' in table '{}', and this one does not give "
        "it; "
        "if this one takes that one's place, run it once with --allow-deletes",
        other, column.name, layout_.table.name);
  }
}

bool DimensionLoad::flag_is_new() const {
  if (!layout_.flag || !table_.exists()) return false;
  const TableState& state = table_.state();
  return !layout_.flag->before || state.flag_is_unfilled ||
         (table_.is_recorded() && state.current != layout_.flag->after.name);
}

int64_t DimensionLoad::first_load_at_this_time() const {
  const TableState& state = table_.state();
  return state.last_load_time == options_.time ? state.time_since : table_.next_record_number();
}

bool DimensionLoad::touches_all() const {
  const bool field_is_new = std::any_of(
      layout_.fields.begin(), layout_.fields.end(),
      [&](const Field& field) { return field.recorded.since == table_.next_record_number(); });
  return flag_is_new() || !facts_.new_truncate.empty() || (field_is_new && !are_events());
}

void DimensionLoad::plan() {
  changes_ = {.last_tk = basis_.last_tk, .last_event_id = basis_.last_event_id};
  if (!are_events()) {
    plan_snapshot();
    guard_deletes();
    changes_.counts.read = fingerprints_.rows;
    return;
  }
  take_all_rows();
  const uint64_t count = incoming_->rows();
  if (count > 0 || touches_all()) {
    const std::string keys = touches_all()
                                 ? ""
                                 : fmt::format("SELECT DISTINCT {} FROM ({})",
                                               join(key_of(layout_)), incoming_->select());
    const std::string looked_up = count > static_cast<uint64_t>(basis_.last_tk) ? "" : keys;
    plan_keys(*incoming_, keys, look_up(looked_up), looked_up);
  }
  changes_.counts.read = count;
}

void DimensionLoad::take_all_rows() { incoming_.emplace(layout_, all_rows_.emplace(rows_.all())); }

void DimensionLoad::plan_snapshot() {
  if (plan_from_digests()) return;
  take_all_rows();
  if (coming_baseline_.valid()) baseline_ = coming_baseline_.get();
  fingerprints_ = engine_.store(prints_.of(*incoming_), prints_.schema());
  if (!table_.exists()) {
    incoming_->check_values(engine_, false);
    incoming_->check_keys_unique(engine_);
    changes_ = first_versions(layout_, basis_, *incoming_);
  } else if (baseline_) {
    plan_touched();
  } else {
    plan_keys(*incoming_, "", look_up(""), "");
  }
}

bool DimensionLoad::plan_from_digests() {
  if (!coming_baseline_.valid() || !rows_.is_cheap_in_parts() || !is_large()) return false;
  try {
    fingerprints_ = prints_.of(rows_);
  } catch (const Error& error) {
    // If the fault is in the rows, computing them says it better.
    log::debug("no digests: {}", error.what());
    return false;
  }
  baseline_ = coming_baseline_.get();
  return plan_touched();
}

bool DimensionLoad::plan_touched() {
  const Table touched =
      touched_keys(engine_, prints_, fingerprints_, baseline_->fingerprints, basis_.close_missing);
  any_touched_ = touched.rows > 0;
  uint64_t untouched = fingerprints_.rows;
  if (any_touched_) {
    const std::string keys = "SELECT * FROM " + touched.from;
    // Looking up many keys is slower than reading the whole table.
    const std::string looked_up =
        touched.rows > 1000 + baseline_->fingerprints.rows / 3 ? "" : keys;
    std::future<StoredRows> stored = look_up(looked_up);
    const std::optional<Table> rows = rows_with_keys(keys);
    if (!rows) return false;
    untouched -= rows->rows;
    plan_keys({layout_, *rows}, keys, std::move(stored), looked_up);
  }
  changes_.counts.unchanged += untouched;
  return true;
}

std::optional<Table> DimensionLoad::rows_with_keys(const std::string& keys) {
  const auto with_keys = [&](const Table& rows) { return Incoming(layout_, rows).with_keys(keys); };
  if (all_rows_) return engine_.store(with_keys(*all_rows_), rows_.schema());
  try {
    Table rows = rows_.few(with_keys);
    if (agree(engine_, prints_, fingerprints_, keys, {layout_, rows})) return rows;
  } catch (const Error& error) {
    // The engine may work out the key of a row that the SELECT's own WHERE would have dropped.
    log::debug("cannot compute a few rows: {}", error.what());
  }
  return std::nullopt;
}

std::future<StoredRows> DimensionLoad::look_up(const std::string& keys) const {
  return aside([this, keys](Engine& session) {
    return read_versions(session, table_.target(), layout_,
                         among_keys(session, {layout_.key.begin(), layout_.key.end()}, keys));
  });
}

void DimensionLoad::plan_keys(const Incoming& incoming, const std::string& keys,
                              std::future<StoredRows> stored, const std::string& looked_up) {
  incoming.check_values(engine_, are_events());
  stored_ = stored.get();
  const StoredRows remembered = events_ ? events_->read(engine_, looked_up) : StoredRows();

  Pool::Inputs inputs{
      .incoming = incoming.select(),
      .stored = stored_.select,
      .remembered = remembered.select,
      .keys = keys,
      .load = table_.next_record_number(),
      .first_unknown = events_ ? state_after().events_since : first_load_at_this_time(),
      .values_are_known = are_events()};
  inputs.incoming = as_plain_events(engine_, layout_, inputs, facts_);
  try {
    changes_ = work_out_changes(engine_, layout_, basis_, inputs);
  } catch (const Error&) {
    // This names more of the duplicates, and is not worth its time unless there is one.
    if (!are_events()) incoming.check_keys_unique(engine_);
    throw;
  }
}

void DimensionLoad::guard_deletes() const {
  constexpr uint64_t kAlwaysAllowed = 100;
  const double limit = table_.rules().max_deletes_percent;
  const uint64_t closed = changes_.counts.closed;
  const uint64_t open = baseline_ ? baseline_->fingerprints.rows : changes_.open_keys_seen;
  if (closed == 0 || options_.allow_deletes || limit >= 100) return;
  if (closed == open) {
    fail(
        "the SELECT gives {}, so this load would close every open key of table '{}' ({}); if that "
        "is right, run it with --allow-deletes",
        fingerprints_.rows == 0 ? "no rows" : "none of the stored keys", layout_.table.name, open);
  }
  if (closed > kAlwaysAllowed &&
      static_cast<double>(closed) * 100 > limit * static_cast<double>(open)) {
    fail(
        "this load would close {} of the {} open keys of table '{}', more than "
        "max-deletes=\"{}%\"; "
        "if that is right, run it with --allow-deletes",
        closed, open, layout_.table.name, limit);
  }
}

Strings DimensionLoad::ddl() const {
  return table_.target().ddl(layout_.table.name, layout_.evolution);
}

StoredRows DimensionLoad::planned_versions() const {
  const std::vector<Slot> slots = layout_.slots();
  const StoredRows stored = read_versions(engine_, table_.target(), layout_, {});
  const auto is_altered = [](const RowSet& rows) {
    return fmt::format("tk IN (SELECT tk FROM ({}))", rows.select);
  };
  Strings parts = {fmt::format("SELECT * FROM ({}) WHERE NOT ({})", stored.select,
                               changes_.altered ? is_altered(*changes_.altered) : "0")};
  for (const RowSet& update : changes_.updates) {
    const Strings updated = aliases_of(update.slots);
    const Strings values = spell_each(slots, [&](const Slot& slot) {
      return (has(updated, slot.alias) ? "new." : "old.") + slot.alias;
    });
    parts.push_back(fmt::format("SELECT {} FROM ({}) AS old JOIN ({}) AS new ON old.tk = new.tk",
                                join(values), stored.select, update.select));
  }
  if (changes_.inserts) parts.push_back(changes_.inserts->select);
  const Table table = engine_.materialize(join(parts, " UNION ALL "));
  return {table, "SELECT * FROM " + table.from};
}

}  // namespace dimsmith
