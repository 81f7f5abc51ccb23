#include "transform/decisions.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include <fmt/core.h>

namespace dimsmith {
namespace {

using timeline::Event;
using timeline::Version;
using timeline::Versions;

Schema decision_schema(size_t groups) {
  const Type number = Type::integer(64);
  Schema schema = {{"action", Type::text()},
                   {"d_id", number},
                   {"d_number", number},
                   {"d_start", number.with_nullable(true)},
                   {"d_end", number.with_nullable(true)},
                   {"d_mark", Type::integer(8, false)}};
  for (size_t g = 0; g < groups; ++g) {
    schema.push_back({fmt::format("d_row{}", g), Type::integer(64, false)});
  }
  return schema;
}

bool has_open(const Versions& versions) {
  return std::any_of(versions.begin(), versions.end(), [](const auto& v) { return v.is_open(); });
}

/// Moves incoming events to times that the table can hold. Of those that then meet, the latest
/// stays.
void round_times(const Layout& layout, std::vector<Event>& events) {
  std::vector<Event> kept;
  std::map<Micros, Micros> latest;
  std::ranges::reverse(events);
  for (Event& event : events) {
    if (event.source == Event::Source::Incoming) {
      const Micros exact = std::exchange(event.time, layout.storable(event.time));
      if (latest.emplace(event.time, exact).first->second != exact) continue;
    }
    kept.push_back(std::move(event));
  }
  events.assign(kept.rbegin(), kept.rend());
  std::ranges::stable_sort(events, {},
                           [](const Event& event) { return std::pair(event.time, event.source); });
}

}  // namespace

Decisions::Decisions(const Pool& pool, const Layout& layout, const LoadBasis& basis,
                     Changes& changes)
    : RowByRowStream(decision_schema(pool.groups().size())),
      layout_(layout),
      basis_(basis),
      changes_(changes),
      rules_{
          .groups = pool.groups(), .load_time = basis.time, .close_missing = basis.close_missing},
      reader_(pool) {
  if (layout.first_start) rules_.first_start = layout.instant_of(*layout.first_start);
  rules_.keeps_flaws = layout.storing.converts;
}

bool Decisions::add_row() {
  while (pending_.empty()) {
    if (!reader_.next(key_)) return false;
    decide_key();
  }
  const auto& [action, version, mark] = pending_.front();
  actions_.insert(action);
  BatchBuilder& row = builder();
  row.add_text(0, action);
  row.add_integer(1, version.tk);
  row.add_integer(2, version.number);
  version.start == timeline::kAlways ? row.add_null(3) : row.add_integer(3, version.start);
  version.is_open() ? row.add_null(4) : row.add_integer(4, version.end);
  row.add_integer(5, mark ? 1 : 0);
  for (size_t g = 0; g < version.cells.size(); ++g) {
    row.add_integer(6 + g, static_cast<int64_t>(version.cells[g].row));
  }
  pending_.pop_front();
  return true;
}

Versions Decisions::run_timeline() {
  if (!basis_.are_events) {
    if (key_.events.empty()) return after_snapshot(rules_, key_.stored, std::nullopt);
    if (key_.events.size() > 1) throw timeline::Conflict("is in the SELECT more than once");
    Event row = key_.events.front();
    row.time = row.time < basis_.stamp ? layout_.storable(row.time) : basis_.time;
    return after_snapshot(rules_, key_.stored, row);
  }
  if (layout_.storing.converts) round_times(layout_, key_.events);
  timeline::Replay replay = after_events(rules_, key_.stored, key_.events);
  for (Event& event : replay.to_remember) {
    pending_.push_back(
        {std::string(kRemember),
         {.tk = ++changes_.last_event_id, .start = event.time, .cells = std::move(event.cells)},
         event.gone});
  }
  return std::move(replay.versions);
}

void Decisions::decide_key() {
  const Versions wanted = run_timeline();
  const size_t earlier = pending_.size();
  std::unordered_map<int64_t, size_t> unclaimed;
  for (size_t i = 0; i < key_.stored.size(); ++i) {
    changes_.highest_number = std::max(changes_.highest_number, key_.stored[i].number);
    if (!unclaimed.emplace(key_.stored[i].tk, i).second) {
      throw timeline::Conflict(fmt::format("has two rows with the tk {}", key_.stored[i].tk));
    }
  }
  bool reshaped = false;
  for (const Version& version : wanted) {
    changes_.highest_number = std::max(changes_.highest_number, version.number);
    if (version.tk == 0) {
      pending_.push_back({std::string(kInsert), version, version.is_open()});
      pending_.back().version.tk = ++changes_.last_tk;
      reshaped = true;
      continue;
    }
    const size_t index = unclaimed.extract(version.tk).mapped();
    const Version& stored = key_.stored[index];
    reshaped = reshaped || stored.start != version.start || stored.end != version.end ||
               !same_version(rules_, stored.cells, version.cells);
    std::string action = update_action(index, version);
    if (!contains(action, "1")) continue;
    pending_.push_back({std::move(action), version, version.is_open()});
    changes_.updates_leave_open = changes_.updates_leave_open || version.is_open();
  }
  for (const auto& [tk, index] : unclaimed) {
    pending_.push_back({std::string(kDelete), key_.stored[index]});
    reshaped = true;
  }
  if (has_open(key_.stored)) ++changes_.open_keys_seen;
  if (pending_.size() > earlier) {
    count(wanted, reshaped);
  } else if (std::any_of(key_.events.begin(), key_.events.end(),
                         [](const Event& e) { return e.source == Event::Source::Incoming; })) {
    ++changes_.counts.unchanged;
  }
}

std::string Decisions::update_action(size_t stored_index, const Version& wanted) const {
  const Version& stored = key_.stored[stored_index];
  std::string action;
  const auto add = [&](bool updated) { action += updated ? '1' : '0'; };
  add(stored.number != wanted.number);
  add(stored.start != wanted.start);
  add(stored.end != wanted.end);
  add(layout_.flag && key_.flags[stored_index] != (wanted.is_open() ? 1 : 0));
  for (size_t g = 0; g < wanted.cells.size(); ++g) {
    // A late event may part a version from the event that had filled a new column in it.
    const auto filled_it = [&](const Event& event) {
      return event.time >= stored.start && event.time < stored.end &&
             event.cells[g].hash == stored.cells[g].hash;
    };
    add(wanted.cells[g].hash != stored.cells[g].hash &&
        (wanted.cells[g].known ||
         (basis_.are_events && std::ranges::any_of(key_.events, filled_it))));
  }
  return action;
}

void Decisions::count(const Versions& wanted, bool reshaped) {
  const bool was_open = has_open(key_.stored);
  Example example{.kind = reshaped ? &Counts::versioned : &Counts::overwritten};
  if (key_.stored.empty() || (!was_open && has_open(wanted))) {
    example.kind = &Counts::inserted;
  } else if (was_open && !has_open(wanted)) {
    example.kind = &Counts::closed;
  }
  if (++(changes_.counts.*example.kind) > Example::kMostOfAKind) return;
  example.any_row = key_.any_row;
  if (was_open) example.before = key_.stored.back().cells;
  if (has_open(wanted)) example.after = wanted.back().cells;
  changes_.examples.push_back(std::move(example));
}

}  // namespace dimsmith
