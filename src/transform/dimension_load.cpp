#include "transform/dimension_load.h"

#include <algorithm>

#include "base/error.h"
#include "base/log.h"
#include "data/batch_builder.h"
#include "data/native.h"
#include "engine/sql.h"
#include "transform/read_back.h"

namespace dimsmith {
namespace {

/// What the table's newest open version ends with, or what ours would.
std::optional<Micros> open_end_of(Engine& engine, const DimensionTable& table,
                                  const Layout& layout) {
  const Type& type = layout.end.after.type;
  const Zone zone = native::zone_of(type, layout.table.zone);
  if (table.exists() && !table.is_recorded()) {
    const StoredRows newest = read_versions(engine, table.target(), layout,
                                            {{layout.is_open()}, nullptr, layout.tk.after.name});
    for (const TextRow& row : engine.texts(
             fmt::format("SELECT {} FROM ({})", micros_of("finish", type), newest.select))) {
      return row[0] ? parse_number<Micros>(*row[0]) : std::nullopt;
    }
  }
  const std::optional<Micros> reading = table.state().open_end;
  if (!reading) return std::nullopt;
  return zone.to_instant(floor_to(*reading, native::tick(type)));
}

}  // namespace

DimensionLoad::DimensionLoad(Engine& engine, const Transform& transform,
                             const Connection& connection, const Schema& selected,
                             LoadOptions options)
    : engine_(engine),
      options_(std::move(options)),
      transform_(transform.name),
      table_(transform.dimension.value(), connection, options_.access),
      layout_(Layout::for_load(table_, selected)),
      cache_(options_.state_folder, table_) {
  settle_basis();
  if (!are_events() && table_.exists() && !touches_all()) baseline_ = cache_.load(engine_, layout_);
}

void DimensionLoad::settle_basis() {
  const TableState& state = table_.state();
  basis_ = {
      .are_events = table_.rules().input == Dimension::Input::Changes,
      .close_missing = table_.rules().close_missing,
      .time = layout_.storable(options_.time),
      .open_end = open_end_of(engine_, table_, layout_),
      .last_tk = std::max(state.last_tk, highest_value(table_.target(), layout_.table, layout_.tk)),
  };
  if (are_events()) {
    basis_.last_event_id = events_.emplace(table_, layout_).last_id();
  } else if (options_.time < state.last_load_time) {
    fail(
        "the load time {} is before the last load of table '{}', at {}; a snapshot cannot change "
        "the past",
        format_time(options_.time), layout_.table.name, format_time(*state.last_load_time));
  }
}

bool DimensionLoad::touches_all() const {
  const bool flag_is_new =
      layout_.flag && (table_.is_recorded() ? table_.state().current != layout_.flag->after.name
                                            : !layout_.flag->before);
  const bool field_is_new = std::any_of(
      layout_.fields.begin(), layout_.fields.end(),
      [&](const Field& field) { return field.recorded.since == table_.next_record_number(); });
  return flag_is_new || (field_is_new && !are_events());
}

void DimensionLoad::plan(const Table& result) {
  changes_ = {.last_tk = basis_.last_tk, .last_event_id = basis_.last_event_id};
  incoming_.emplace(layout_, result);
  if (!are_events()) {
    plan_snapshot();
  } else if (result.rows > 0 || touches_all()) {
    const std::string keys =
        fmt::format("SELECT DISTINCT {} FROM ({})", join(key_of(layout_)), incoming_->select());
    plan_keys(*incoming_, touches_all() ? "" : keys,
              result.rows > static_cast<uint64_t>(basis_.last_tk));
  }
  changes_.counts.read = result.rows;
}

void DimensionLoad::plan_snapshot() {
  fingerprints_ = fingerprints_of(engine_, layout_, *incoming_);
  if (!table_.exists()) {
    incoming_->check_values(engine_, false);
    incoming_->check_keys_unique(engine_);
    changes_ = first_versions(layout_, basis_, *incoming_);
    return;
  }
  if (!baseline_) {
    plan_keys(*incoming_, "", true);
  } else {
    const Table keys = touched_keys(engine_, layout_, fingerprints_, baseline_->fingerprints,
                                    basis_.close_missing);
    uint64_t untouched = incoming_->rows();
    any_touched_ = keys.rows > 0;
    if (any_touched_) {
      const Incoming touched = incoming_->with_keys(engine_, "SELECT * FROM " + keys.from);
      untouched -= touched.rows();
      plan_keys(touched, "SELECT * FROM " + keys.from,
                keys.rows > 1000 + baseline_->fingerprints.rows / 3);
    }
    changes_.counts.unchanged += untouched;
  }
  guard_deletes();
}

/// Looking up many keys is slower than reading the whole table.
void DimensionLoad::plan_keys(const Incoming& incoming, const std::string& keys, bool are_many) {
  incoming.check_values(engine_, are_events());
  if (!are_events()) incoming.check_keys_unique(engine_);
  const std::string looked_up = are_many ? "" : keys;
  stored_ = read_versions(engine_, table_.target(), layout_,
                          among_keys(engine_, {layout_.key.begin(), layout_.key.end()}, looked_up));
  const StoredRows remembered = events_ ? events_->read(engine_, looked_up) : StoredRows();
  const int64_t load = table_.next_record_number();
  changes_ = work_out_changes(engine_, layout_, basis_,
                              {.incoming = incoming.select(),
                               .stored = stored_.select,
                               .remembered = remembered.select,
                               .keys = keys,
                               .load = load,
                               .first_unknown = events_ ? state_after().events_since : load});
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
        incoming_->rows() == 0 ? "no rows" : "none of the stored keys", layout_.table.name, open);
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

std::optional<Rows> DimensionLoad::missing_unknown_row() const {
  if (!table_.rules().unknown_row) return std::nullopt;
  // Pentaho gives it tk 1 where the database counts from there.
  const StoredRows lowest =
      read_slots(engine_, table_.target(), layout_.table, layout_.slots(),
                 {{{layout_.tk.after.column(), Condition::Test::Below, "2"}}});
  if (!engine_
           .texts(
               fmt::format("SELECT 1 FROM ({}) WHERE {}", lowest.select, is_unknown_row(layout_)))
           .empty()) {
    return std::nullopt;
  }
  return unknown_row(layout_, basis_).rows(engine_);
}

TableState DimensionLoad::state_after() const {
  TableState state = table_.state();
  state.key = spell_each(layout_.key, [](const Field& field) { return field.after.name; });
  state.columns.clear();
  for (const Field& field : layout_.fields) state.columns.push_back(field.recorded);
  state.current = layout_.flag ? layout_.flag->after.name : "";
  state.open_end = basis_.open_end;
  if (state.open_end) {
    state.open_end =
        native::zone_of(layout_.end.after.type, layout_.table.zone).to_local(*state.open_end);
  }
  if (!are_events() || state.events_since == 0) {
    state.events_since = are_events() ? table_.next_record_number() : 0;
  }
  state.last_tk = changes_.last_tk;
  state.last_load_time = std::max(state.last_load_time.value_or(options_.time), options_.time);
  return state;
}

/// Should the load fail after its DDL, this record still tells the table's own columns from ours.
void DimensionLoad::record_adoption(LoadRecord& record) {
  LoadRecord adoption{record.number++, "adopt", transform_,    options_.time,
                      now(),           {},      table_.state()};
  adoption.state.open_end = record.state.open_end;
  if (layout_.flag && layout_.flag->before) adoption.state.current = layout_.flag->before->name;
  for (const Field& field : layout_.fields) {
    if (!field.before) continue;
    adoption.state.columns.push_back(field.recorded);
    adoption.state.columns.back().name = field.before->name;
    if (field.is_key) adoption.state.key.push_back(field.before->name);
  }
  table_.target().commit({table_.log().preparation()},
                         [&] { return ChangeSet{table_.log().addition(adoption)}; });
}

/// That of the open versions among the rows that this load updates or inserts.
Checksum DimensionLoad::checksum_of_written() const {
  Checksum checksum;
  if (changes_.altered) {
    checksum = open_checksum(table_.target(), layout_, {.among = changes_.altered->rows(engine_)});
  }
  if (!changes_.inserts) return checksum;
  const Condition is_new{layout_.tk.after.column(), Condition::Test::Above,
                         std::to_string(basis_.last_tk)};
  return checksum + open_checksum(table_.target(), layout_, {{is_new}});
}

void DimensionLoad::commit(const std::function<void()>& last_moment) {
  Target& target = table_.target();
  LoadRecord record{table_.next_record_number(),
                    "load",
                    transform_,
                    options_.time,
                    0,
                    changes_.counts,
                    state_after()};
  if (table_.exists() && !table_.is_recorded() && !layout_.evolution.empty())
    record_adoption(record);

  TableChange change{layout_.table, layout_.evolution};
  std::vector<RowSet> written = changes_.updates;
  if (changes_.deletes) change.deletes.push_back({.among = changes_.deletes->rows(engine_)});
  for (const RowSet& update : changes_.updates) change.updates.push_back(update.rows(engine_));
  const std::optional<Rows> unknown = missing_unknown_row();
  if (unknown) change.inserts.push_back(*unknown);
  if (changes_.inserts) {
    change.inserts.push_back(changes_.inserts->rows(engine_));
    written.push_back(*changes_.inserts);
  }
  ChangeSet change_set = {table_.log().preparation(), change};
  if (events_) change_set.push_back(events_->addition(engine_, changes_.events));

  // The next baseline's checksum follows from this one's and the rows that change.
  std::optional<Checksum> untouched;
  if (baseline_ && layout_.evolution.empty() && !unknown) {
    untouched = baseline_->checksum;
    if (changes_.altered) {
      untouched =
          *untouched - open_checksum(target, layout_, {.among = changes_.altered->rows(engine_)});
    }
  }
  Baseline next{fingerprints_};
  log::debug("writing table '{}'", layout_.table.name);
  target.commit(change_set, [&] {
    log::debug("sealing table '{}'", layout_.table.name);
    for (const RowSet& rows : written) {
      const bool may_alter = std::any_of(rows.slots.begin(), rows.slots.end(),
                                         [](const Slot& slot) { return slot.after.may_alter; });
      if (may_alter || table_.state().adopted) check_read_back(engine_, target, layout_, rows);
    }
    if (!are_events()) {
      next.checksum =
          untouched ? *untouched + checksum_of_written() : open_checksum(target, layout_);
    }
    record.finished = now();
    last_moment();
    return ChangeSet{table_.log().addition(record)};
  });
  if (!are_events() && (any_touched_ || unknown || !baseline_->from_cache))
    cache_.save(engine_, layout_, next);
}

}  // namespace dimsmith
