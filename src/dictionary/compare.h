#pragma once

#include "dictionary/comparison.h"
#include "dictionary/draft.h"
#include "engine/engine.h"

namespace dimsmith {

/// Asks the live dictionary of the draft's name for the draft's keys, a batch at a time, and writes
/// nothing on its server. What cannot be asked is in the result; a server that is down throws.
Comparison compare_with_live(Engine& engine, const Connection& server, const Draft& draft);

}  // namespace dimsmith
