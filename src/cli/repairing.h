#pragma once

#include <functional>

#include "cli/command.h"
#include "transform/undo.h"

namespace dimsmith::cli {

/// The transform that the first argument names, which must have a dimension.
const Transform& named_dimension(Invocation& invocation);

using RepairStep =
    std::function<Repair(Engine&, DimensionTable&, const std::function<void()>& last_moment)>;

/// Runs `step` on that dimension's locked table, and then publishes its dictionaries again.
Exit repair_and_publish(Invocation& invocation, const RepairStep& step);

}  // namespace dimsmith::cli
