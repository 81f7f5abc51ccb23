#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <stdexcept>
#include <vector>

#include "base/time.h"
#include "project/model.h"

/// The rules of history, for one key at a time. They see no values: the engine hashes each group
/// of columns that change alike, and later fetches the values from the rows that the cells name.
namespace dimsmith::timeline {

constexpr Micros kOpen = std::numeric_limits<Micros>::max();
/// The start of a version that has none stored.
constexpr Micros kAlways = std::numeric_limits<Micros>::min();

using Hash = std::array<uint64_t, 2>;

/// The values of one group of columns in one row.
struct Cell {
  uint64_t row = 0;
  Hash hash{};
  bool known = true;  ///< False if the row is older than these columns. Such a cell equals any.
};

using Cells = std::vector<Cell>;

struct Version {
  int64_t tk = 0;  ///< 0 for one that is not stored yet.
  int64_t number = 0;
  Micros start = 0;
  Micros end = kOpen;
  Cells cells;

  bool is_open() const { return end == kOpen; }
};

using Versions = std::vector<Version>;

/// What a key looked like at an instant.
struct Event {
  enum class Source { Table, Remembered, Incoming };

  Micros time = 0;
  bool gone = false;
  Cells cells;
  Source source = Source::Incoming;
  Hash sequence{};
};

struct Rules {
  std::vector<OnChange> groups;  ///< One for each cell.
  Micros load_time = 0;
  bool close_missing = true;
  /// Where a new key's first version starts; nothing for its row's own time.
  std::optional<Micros> first_start;
  /// Events leave alone the overlaps of another tool's versions, and count those of no length.
  bool keeps_flaws = false;
};

/// Whether a change from one to the other needs no new version.
bool same_version(const Rules& rules, const Cells& a, const Cells& b);

/// The key's rows contradict the rules. The text follows the key in a message.
struct Conflict : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The key's versions after a snapshot in which it has `row`, or is missing. `stored` is in order
/// of start, here and below. The row's time is its effective one, at most the load time.
Versions after_snapshot(const Rules& rules, const Versions& stored,
                        const std::optional<Event>& row);

struct Replay {
  Versions versions;
  /// The events that count but are not remembered yet. Remembering them all is what makes history
  /// independent of the order of arrival.
  std::vector<Event> to_remember;
};

/// The key's versions given all of its events, remembered and incoming, which are in order of time,
/// then sequence, then arrival. A stored start or end without an event counts as one.
Replay after_events(const Rules& rules, const Versions& stored, const std::vector<Event>& events);

}  // namespace dimsmith::timeline
