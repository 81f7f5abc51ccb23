#pragma once

#include "project/definitions.h"

namespace dimsmith {

/// The transforms' names, each after those that it reads and otherwise in the order given. Throws
/// for a source that names no transform, or for a cycle.
Strings run_order(const Catalog<Transform>& transforms, const Strings& names);

}  // namespace dimsmith
