#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "transform/counts.h"
#include "transform/incoming.h"
#include "transform/pool.h"

/// The history algorithm: from incoming rows and stored versions to what must be written. It never
/// touches a target.
namespace dimsmith {

struct LoadBasis {
  bool are_events = false;
  bool close_missing = true;
  Micros time = 0;                 ///< One that the table can hold.
  Micros stamp = 0;                ///< The load time as it is.
  std::optional<Micros> open_end;  ///< An instant, or NULL.
  int64_t last_tk = 0;
  int64_t last_event_id = 0;
};

/// A changed key, as rows of the pool.
struct Example {
  static constexpr uint64_t kMostOfAKind = 3;

  uint64_t Counts::*kind = nullptr;
  uint64_t any_row = 0;
  timeline::Cells before;  ///< Of its open version; empty if it had none.
  timeline::Cells after;
};

struct Changes {
  Counts counts;  ///< Of the keys that it was given.
  uint64_t open_keys_seen = 0;
  int64_t last_tk = 0;  ///< Inserts have the tks after the basis's, up to this.
  int64_t last_event_id = 0;
  int64_t highest_number = 0;  ///< Of any version of those keys, before or after.

  std::optional<RowSet> deletes;  ///< Their tks.
  std::vector<RowSet> updates;    ///< Each has the tk, and the columns that change.
  std::optional<RowSet> inserts;
  Strings defaulted;  ///< The aliases of the slots in which all inserts have the default.
  /// The tks of the deletes and the updates.
  std::optional<RowSet> altered;
  bool updates_leave_open = false;  ///< Whether any updated version is open afterwards.
  /// A SELECT of events to remember: `id`, `time`, `gone`, `load`, `sequence` and the fields.
  std::string events;

  std::vector<Example> examples;
  /// What the SELECTs above read.
  std::shared_ptr<const Pool> pool;
  Table decisions;
};

/// Throws, naming the key, if its rows contradict the rules.
Changes work_out_changes(Engine& engine, const Layout& layout, const LoadBasis& basis,
                         const Pool::Inputs& inputs);

/// The same for a snapshot with unique keys and a new table, where nothing needs comparing. The
/// result reads `incoming`.
Changes first_versions(const Layout& layout, const LoadBasis& basis, const Incoming& incoming);

/// Kimball's row for facts whose key is unknown: with no values, and valid at all times unless it
/// is bare.
RowSet unknown_row(const Layout& layout, const LoadBasis& basis, const Dimension& rules);

}  // namespace dimsmith
