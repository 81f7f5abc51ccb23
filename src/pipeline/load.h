#pragma once

#include <functional>
#include <string>

#include "pipeline/report.h"
#include "pipeline/workspace.h"

namespace dimsmith {

class Feed;

struct RunOptions {
  enum class Depth {
    Check,  ///< Connects, and checks the SQL and the tables' columns. Reads no table's rows.
    Plan,   ///< Works out all changes, and writes none. Later steps read the rows as they would be.
    Load,
  };

  Depth depth = Depth::Load;
  Micros time = 0;  ///< The load time, in whole seconds.
  bool allow_deletes = false;
  size_t jobs = 1;          ///< How many transforms may run side by side.
  bool full = false;        ///< Incremental sources are read whole.
  bool allow_gaps = false;  ///< A topic whose next messages are gone is read from its oldest.
  Feed* feed = nullptr;     ///< That of the one transform with topics, if it is being followed.
  bool allow_emptying =
      false;  ///< Of all that `allow_deletes` allows, only replacing rows by none.
};

/// Runs these transforms as if in this order, and calls `finished` as each ends, one call at a
/// time. One that fails stops only those that read it. No interrupt comes between a commit and its
/// call.
void run_transforms(Workspace& workspace, const Strings& names, const RunOptions& options,
                    const std::function<void(const TransformReport&)>& finished);

/// The rows of a transform without a target, which is run now unless it has been.
const Table& result_of(Workspace& workspace, const Transform& transform);

}  // namespace dimsmith
