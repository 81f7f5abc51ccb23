// The writing half of DimensionLoad.

#include <algorithm>

#include "base/error.h"
#include "base/log.h"
#include "data/native.h"
#include "engine/sql.h"
#include "transform/dimension_load.h"
#include "transform/read_back.h"
#include "transform/undo.h"
#include "transform/undo_log.h"

namespace dimsmith {

std::optional<Rows> DimensionLoad::missing_unknown_row() const {
  if (!table_.rules().unknown_row) return std::nullopt;
  const int64_t tk = table_.rules().unknown_key;
  // Pentaho gives it tk 1 where the database counts from there.
  const StoredRows lowest = read_slots(engine_, table_.target(), layout_.table, layout_.slots(),
                                       {{{layout_.tk.after.column(), Condition::Test::Below,
                                          std::to_string(std::max<int64_t>(tk, 1) + 1)}}});
  if (!engine_
           .texts(fmt::format("SELECT 1 FROM ({}) WHERE tk = {} OR {}", lowest.select, tk,
                              is_unknown_row(layout_)))
           .empty()) {
    return std::nullopt;
  }
  return unknown_row(layout_, basis_, table_.rules()).rows(engine_);
}

TableState DimensionLoad::state_after() const {
  TableState state = table_.state();
  state.key = spell_each(layout_.key, [](const Field& field) { return field.after.name; });
  state.columns.clear();
  for (const Field& field : layout_.fields) state.columns.push_back(field.recorded);
  state.current = layout_.flag ? layout_.flag->after.name : "";
  state.flag_is_unfilled = false;
  state.bookmarks = bookmarks_.value_or(state.bookmarks);
  state.open_end = basis_.open_end;
  if (state.open_end) {
    state.open_end =
        native::zone_of(layout_.end.after.type, layout_.table.zone).to_local(*state.open_end);
  }
  if (!are_events() || state.events_since == 0) {
    state.events_since = are_events() ? table_.next_record_number() : 0;
  }
  state.last_tk = changes_.last_tk;
  state.time_since = first_load_at_this_time();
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
  table_.commit({}, adoption, [] {});
}

Rows DimensionLoad::ahead_of_time(const RowSet& rows) const {
  if (!overlaps() || changes_.updates.empty() || !engine_.server().empty())
    return rows.rows(engine_);
  const std::shared_future<Table> stored = aside([rows](Engine& session) {
    Schema schema;
    for (const Slot& slot : rows.slots)
      schema.push_back({slot.alias, slot.after.type.with_nullable(true)});
    return session.store(rows.select, schema);
  });
  // Several readers would lose their order.
  return [this, stored, slots = rows.slots] {
    return RowSet{slots,
                  fmt::format("SELECT * FROM {} SETTINGS max_threads = 1", stored.get().from)}
        .rows(engine_)();
  };
}

TableChange DimensionLoad::table_change(const std::optional<Rows>& unknown) const {
  TableChange change{layout_.table, layout_.evolution};
  constexpr uint64_t kVersionsPerOpen = 6;
  if (baseline_ && is_large() && !table_.state().adopted &&
      static_cast<uint64_t>(basis_.last_tk) > kVersionsPerOpen * baseline_->fingerprints.rows) {
    change.evolution.active = layout_.is_open();
  }
  if (changes_.deletes) change.deletes.push_back({.among = changes_.deletes->rows(engine_)});
  // Another tool's table may have a unique index on key and version, so numbers first step aside.
  for (const RowSet& update : changes_.updates) {
    if (!table_.state().adopted || !has(aliases_of(update.slots), layout_.version.alias)) continue;
    const std::string aside =
        sql::cast(fmt::format("version + {}", changes_.highest_number), layout_.version.after.type);
    change.updates.push_back(RowSet{{layout_.tk, layout_.version},
                                    fmt::format("SELECT tk, {} FROM ({})", aside, update.select)}
                                 .rows(engine_));
  }
  for (const RowSet& update : changes_.updates) change.updates.push_back(update.rows(engine_));
  if (unknown) change.inserts.push_back(*unknown);
  if (changes_.inserts) {
    std::vector<Slot> sent = changes_.inserts->slots;
    std::erase_if(sent, [&](const Slot& slot) { return has(changes_.defaulted, slot.alias); });
    change.inserts.push_back(ahead_of_time(changes_.inserts->only(sent)));
  }
  return change;
}

/// Keeps what the load overwrites, and all of each row that it deletes.
TableChange DimensionLoad::undo_change(UndoPoint& point) {
  std::vector<RowSet> parts;
  for (const RowSet& update : changes_.updates) {
    parts.push_back(
        {update.slots, fmt::format("SELECT {} FROM ({}) WHERE tk IN (SELECT tk FROM ({}))",
                                   join(aliases_of(update.slots)), stored_.select, update.select)});
    point.parts.push_back({false, columns_after(update.slots)});
  }
  if (changes_.deletes) {
    const std::vector<Slot> slots = with_other_columns(layout_.slots(), table_.columns());
    deleted_ = read_slots(engine_, table_.target(), layout_.table, slots,
                          {.among = changes_.deletes->rows(engine_)});
    parts.push_back({slots, deleted_.select});
    point.parts.push_back({true, columns_after(slots)});
  }
  return UndoLog(table_).addition(engine_, point.load, parts);
}

void DimensionLoad::check_written() const {
  std::vector<RowSet> written = changes_.updates;
  if (changes_.inserts) written.push_back(*changes_.inserts);
  for (const RowSet& rows : written) {
    const bool may_alter = std::any_of(rows.slots.begin(), rows.slots.end(),
                                       [](const Slot& slot) { return slot.after.may_alter; });
    if (may_alter || table_.state().adopted)
      check_read_back(engine_, table_.target(), layout_, rows);
  }
}

Checksum DimensionLoad::checksum_of_altered(Engine& session, Target& target) const {
  if (!changes_.altered) return {};
  return open_checksum(target, layout_, {.among = changes_.altered->rows(session)});
}

std::future<std::optional<Checksum>> DimensionLoad::checksum_of_untouched() const {
  const bool follows_baseline = cache_ && baseline_ && layout_.evolution.empty();
  if (follows_baseline && overlaps() && changes_.altered && !connection_.host.empty()) {
    // Until the commit, a second connection sees the rows as they were.
    return aside([this](Engine& session) -> std::optional<Checksum> {
      try {
        return baseline_->checksum -
               checksum_of_altered(session, *open_target(connection_, Access::Read));
      } catch (const Error& error) {
        log::debug("no second connection: {}", error.what());
        return std::nullopt;
      }
    });
  }
  std::promise<std::optional<Checksum>> untouched;
  if (follows_baseline) {
    untouched.set_value(baseline_->checksum - checksum_of_altered(engine_, table_.target()));
  } else {
    untouched.set_value(table_.exists() ? std::nullopt : std::optional(Checksum()));
  }
  return untouched.get_future();
}

void DimensionLoad::save_cache(std::future<std::string>& written, const Checksum& checksum) const {
  try {
    cache_->switch_to(written.get(), checksum);
  } catch (const std::exception& error) {
    log::warn("the next load of table '{}' will be slower: {}", layout_.table.name, error.what());
  }
}

void DimensionLoad::seal_other_columns(UndoPoint& point) const {
  std::vector<Slot> others = {layout_.version, layout_.start, layout_.end};
  others.insert(others.end(), layout_.stamps.begin(), layout_.stamps.end());
  if (table_.exists()) {
    const std::vector<Slot> all = with_other_columns(layout_.slots(), table_.columns());
    others.insert(others.end(), all.begin() + std::ssize(layout_.slots()), all.end());
  }
  const Schema columns = columns_after(others);
  point.other_columns = names_of(columns);
  // Where all rows have the defaults, the first stands for each.
  const bool alike = changes_.defaulted.size() == others.size();
  const auto copies = static_cast<uint64_t>(alike ? point.tk_after - point.tk_before : 1);
  const UndoPoint read{.tk_before = point.tk_before,
                       .tk_after = alike ? point.tk_before + 1 : point.tk_after};
  const Checksum found =
      table_.target().checksum(layout_.table, columns, inserted_by(read, layout_));
  point.other_checksum = {found.rows * copies, found.sum * copies};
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
  UndoPoint& point = record.state.undo.emplace(
      UndoPoint{.load = record.number,
                .first_number = table_.next_record_number(),
                .made_table = !table_.exists(),
                .filled_flag = flag_is_new(),
                .ends_chain = !layout_.evolution.changed.empty() ||
                              (events_ && events_->drops_earlier_events()),
                .tk_before = basis_.last_tk,
                .tk_after = changes_.last_tk,
                .event_before = basis_.last_event_id});
  const std::optional<Rows> unknown = missing_unknown_row();
  ChangeSet change_set = {table_.log().preparation(), table_change(unknown), undo_change(point)};
  if (events_) change_set.push_back(events_->addition(engine_, changes_.events));
  // A topic that is followed adds a record every few seconds.
  constexpr int64_t kRecordsKept = 1000;
  if (bookmarks_ && record.number % kRecordsKept == 0)
    change_set.push_back(
        table_.log().removal_of(record.number - kRecordsKept, Condition::Test::Below));

  // The next baseline's checksum follows from this one's and the rows that change.
  std::future<std::optional<Checksum>> coming_untouched = checksum_of_untouched();
  std::future<Checksum> updated = aside([this](Engine& session) {
    return digest_of_updated(session, layout_, stored_.select, changes_.updates);
  });
  std::future<std::string> cached;
  if (cache_ && (any_touched_ || unknown || !baseline_->from_cache))
    cached = aside(
        [this](Engine& session) { return cache_->write_aside(session, prints_, fingerprints_); });
  Checksum open;

  log::debug("writing table '{}'", layout_.table.name);
  target.commit(change_set, [&] {
    log::debug("sealing table '{}'", layout_.table.name);
    check_written();
    const Checksum open_inserts =
        changes_.inserts ? open_checksum(target, layout_, inserted_by(point, layout_)) : Checksum();
    point.checksum =
        open_inserts +
        (are_events() ? checksum_of_closed_inserts(target, layout_, point) : Checksum());
    if (changes_.inserts) seal_other_columns(point);
    point.updated = updated.get();
    if (const std::optional<Checksum> untouched = coming_untouched.get(); untouched && !unknown) {
      open = *untouched + open_inserts;
      if (changes_.updates_leave_open) open = open + checksum_of_altered(engine_, target);
    } else if (cache_) {
      open = open_checksum(target, layout_);
    }
    record.finished = now();
    last_moment();
    return ChangeSet{table_.log().addition(record)};
  });
  log::debug("committed table '{}'", layout_.table.name);
  if (cached.valid()) save_cache(cached, open);
}

}  // namespace dimsmith
