#pragma once

#include <string>

namespace dimsmith {

/// The name of the zone that $TZ or the system states; empty for UTC. Throws if it has no name that
/// Zone knows. Call it before the embedded engine starts, which changes $TZ.
std::string machine_zone();

}  // namespace dimsmith
