#pragma once

#include "dictionary/definition.h"
#include "project/model.h"
#include "snapshot/manifest.h"

namespace dimsmith {

/// Throws an Error unless `serve` answers that definition's URL with that very snapshot.
void require_served(const Serve& serve, const Definition& definition, const Snapshot& snapshot);

}  // namespace dimsmith
