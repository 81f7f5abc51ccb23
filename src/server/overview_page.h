#pragma once

#include "server/html.h"
#include "server/standing.h"

namespace dimsmith {

/// The page at `/`.
Html overview_page(const Outline& outline, const Standings& standings);

}  // namespace dimsmith
