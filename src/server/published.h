#pragma once

#include <optional>
#include <string>

#include "snapshot/store.h"

namespace dimsmith {

/// As SnapshotStore::open(), and also throws for a file that does not start as its snapshot must.
std::optional<OpenSnapshot> open_published(const SnapshotStore& store, const std::string& name,
                                           const std::string& id);

/// Whether any definition of that dictionary still has that snapshot file.
bool is_published(const SnapshotStore& store, const std::string& name, const std::string& file);

}  // namespace dimsmith
