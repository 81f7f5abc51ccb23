#pragma once

#include "server/html.h"
#include "server/standing.h"

namespace dimsmith {

/// Sources, transforms, dictionaries and servers from left to right, as SVG.
Html flow_diagram(const Outline& outline, const Standings& standings);

}  // namespace dimsmith
