#pragma once

#include <cstdint>
#include <optional>

#include "base/time.h"

namespace dimsmith {

/// What a load did. `read` counts the SELECT's rows; the others count keys, each key once.
struct Counts {
  uint64_t read = 0;
  uint64_t inserted = 0;     ///< New or returning.
  uint64_t versioned = 0;    ///< Got a new version.
  uint64_t overwritten = 0;  ///< Changed only in place.
  uint64_t closed = 0;
  uint64_t unchanged = 0;

  Counts& operator+=(const Counts& other) {
    read += other.read;
    inserted += other.inserted;
    versioned += other.versioned;
    overwritten += other.overwritten;
    closed += other.closed;
    unchanged += other.unchanged;
    return *this;
  }

  uint64_t changed() const { return inserted + versioned + overwritten + closed; }
};

/// What undo or erase did, in rows.
struct Repair {
  std::optional<Micros> load_time;  ///< Of the load that was taken back.
  uint64_t removed = 0;
  uint64_t changed = 0;
};

}  // namespace dimsmith
