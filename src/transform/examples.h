#pragma once

#include <vector>

#include "transform/changed_key.h"
#include "transform/history.h"

namespace dimsmith {

/// A few keys of each kind of change, with their old and new values.
std::vector<ChangedKey> describe_examples(Engine& engine, const Changes& changes,
                                          const Layout& layout);

}  // namespace dimsmith
