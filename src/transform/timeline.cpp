#include "transform/timeline.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

namespace dimsmith::timeline {
namespace {

bool differ(const Cell& a, const Cell& b) { return a.known && b.known && a.hash != b.hash; }

/// Carries the history on by an event that is no older than its last start or close. A version that
/// it starts gets `tk`, if that is not 0, and so does one without a tk that it continues.
void advance(const Rules& rules, Versions& versions, const Event& event, int64_t tk) {
  const auto continues = [&] {
    return !event.gone && !versions.empty() && versions.back().end >= event.time &&
           same_version(rules, versions.back().cells, event.cells);
  };
  int64_t number = versions.empty() ? 1 : versions.back().number + 1;
  if (!versions.empty() && versions.back().is_open() && !continues()) {
    Version& last = versions.back();
    last.end = event.time;
    if (last.start == last.end) {
      // It never held, so what follows takes its place.
      tk = last.tk;
      number = last.number;
      versions.pop_back();
    }
  }
  if (event.gone) return;
  if (!continues()) {
    versions.push_back({tk, number, event.time, kOpen, event.cells});
    return;
  }
  Version& last = versions.back();
  last.end = kOpen;
  if (last.tk == 0) last.tk = tk;
  for (size_t g = 0; g < rules.groups.size(); ++g) {
    const bool takes_latest = rules.groups[g] == OnChange::Overwrite || !last.cells[g].known;
    if (takes_latest && event.cells[g].known) last.cells[g] = event.cells[g];
  }
}

void overwrite_all(Versions& versions, size_t group, const Cell& cell) {
  for (Version& version : versions) version.cells[group] = cell;
}

bool same_event(const Event& a, const Event& b) {
  const auto same_cell = [](const Cell& x, const Cell& y) {
    return x.known == y.known && x.hash == y.hash;
  };
  return a.gone == b.gone && a.sequence == b.sequence &&
         (a.gone || std::equal(a.cells.begin(), a.cells.end(), b.cells.begin(), same_cell));
}

/// The one that counts among the events of an instant.
const Event& winner_of(const Event* first, const Event* end) {
  const Event& last = end[-1];
  if (last.source != Event::Source::Incoming) return last;
  for (const Event* rival = end - 1; rival-- != first && rival->sequence == last.sequence;) {
    if (rival->source != Event::Source::Incoming) return same_event(*rival, last) ? *rival : last;
    if (same_event(*rival, last)) continue;
    throw Conflict(fmt::format("has different events at {}, and no sequence that tells them apart",
                               format_time(last.time)));
  }
  return last;
}

/// What happens at an instant, and the stored version that starts there.
struct Step {
  Event event;
  const Version* stored = nullptr;
};

std::map<Micros, Step> steps_of(const Versions& stored, const std::vector<Event>& events) {
  std::map<Micros, Step> steps;
  for (size_t i = 0; i < stored.size(); ++i) {
    const Version& version = stored[i];
    if (version.end <= version.start) continue;
    if (steps[version.start].stored != nullptr) {
      throw Conflict("has two stored versions with the same start; remove one");
    }
    steps[version.start] = {{version.start, false, version.cells, Event::Source::Table}, &version};
    if (!version.is_open() && (i + 1 == stored.size() || version.end <= stored[i + 1].start)) {
      steps[version.end] = {{version.end, true, version.cells, Event::Source::Table}};
    }
  }
  const Event* const end = events.data() + events.size();
  for (const Event* first = events.data(); first != end;) {
    const Event* next =
        std::find_if(first, end, [&](const Event& e) { return e.time != first->time; });
    steps[first->time].event = winner_of(first, next);
    first = next;
  }
  return steps;
}

/// What a key first looked like holds from the first start, as if that were an event of its own.
void add_first_step(Micros first_start, std::map<Micros, Step>& steps) {
  if (steps.empty() || steps.begin()->first <= first_start || steps.begin()->second.event.gone)
    return;
  Event first = steps.begin()->second.event;
  first.time = first_start;
  steps[first_start] = {std::move(first)};
}

void keep_flaws(const Versions& stored, Versions& versions) {
  for (auto each = stored.begin(); each != stored.end(); ++each) {
    const auto next =
        std::find_if(each + 1, stored.end(), [](const Version& v) { return v.start < v.end; });
    const bool overlaps = !each->is_open() && next != stored.end() && next->start < each->end;
    if (!overlaps && each->start < each->end) continue;
    for (Version& version : versions) {
      if (each->end <= each->start && each->start <= version.start) ++version.number;
      if (overlaps && version.tk == each->tk && version.end == next->start) version.end = each->end;
    }
  }
}

}  // namespace

bool same_version(const Rules& rules, const Cells& a, const Cells& b) {
  for (size_t g = 0; g < rules.groups.size(); ++g) {
    if (rules.groups[g] == OnChange::Version && differ(a[g], b[g])) return false;
  }
  return true;
}

Versions after_snapshot(const Rules& rules, const Versions& stored,
                        const std::optional<Event>& row) {
  Versions versions = stored;
  const auto open = std::stable_partition(versions.begin(), versions.end(),
                                          [](const Version& each) { return !each.is_open(); });
  if (versions.end() - open > 1) {
    throw Conflict(fmt::format("has several open versions, tk {} and {}; close all but one",
                               open[0].tk, open[1].tk));
  }
  const bool is_open = open != versions.end();
  if (!row && !(is_open && rules.close_missing)) return versions;

  Event event = row.value_or(Event{.time = rules.load_time, .gone = true});
  if (versions.empty()) {
    event.time = rules.first_start.value_or(event.time);
    advance(rules, versions, event, 0);
    return versions;
  }
  const Version last = versions.back();
  const Micros last_change = is_open ? last.start : last.end;
  if (event.time <= last_change) event.time = rules.load_time;
  if (event.time < last_change &&
      !(is_open && row && same_version(rules, last.cells, row->cells))) {
    throw Conflict(fmt::format("has a version that {} at {}, after the load time",
                               is_open ? "starts" : "ends", format_time(last_change)));
  }
  advance(rules, versions, event, 0);
  for (size_t g = 0; row && g < rules.groups.size(); ++g) {
    if (rules.groups[g] == OnChange::OverwriteAll && differ(last.cells[g], row->cells[g])) {
      overwrite_all(versions, g, row->cells[g]);
    }
  }
  return versions;
}

Replay after_events(const Rules& rules, const Versions& stored, const std::vector<Event>& events) {
  Replay replay;
  Versions& versions = replay.versions;
  const Version* previous = nullptr;
  Cells latest(rules.groups.size(), Cell{.known = false});
  std::map<Micros, Step> steps = steps_of(stored, events);
  if (stored.empty() && rules.first_start) add_first_step(*rules.first_start, steps);
  for (const auto& [time, step] : steps) {
    const auto& [event, starting] = step;
    // Stored neighbours that compare equal differ in a column that we do not load: they stay two.
    const bool stays_apart = starting != nullptr && previous != nullptr && !event.gone &&
                             !versions.empty() && versions.back().tk == previous->tk &&
                             versions.back().is_open() && previous->end == time &&
                             same_version(rules, previous->cells, starting->cells);
    if (stays_apart) {
      versions.back().end = time;
      versions.push_back({starting->tk, versions.back().number + 1, time, kOpen, event.cells});
    } else {
      advance(rules, versions, event, starting == nullptr ? 0 : starting->tk);
    }
    if (starting != nullptr) previous = starting;
    for (size_t g = 0; !event.gone && g < latest.size(); ++g) {
      if (event.cells[g].known) latest[g] = event.cells[g];
    }
    if (event.source != Event::Source::Remembered && time != kAlways) {
      replay.to_remember.push_back(event);
    }
  }
  for (size_t g = 0; g < latest.size(); ++g) {
    if (rules.groups[g] == OnChange::OverwriteAll && latest[g].known) {
      overwrite_all(versions, g, latest[g]);
    }
  }
  if (rules.keeps_flaws) keep_flaws(stored, versions);
  // Another tool's versions of no length say nothing about any instant, but facts may name them.
  std::copy_if(stored.begin(), stored.end(), std::back_inserter(versions),
               [](const Version& version) { return version.end <= version.start; });
  return replay;
}

}  // namespace dimsmith::timeline
