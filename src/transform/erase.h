#pragma once

#include "transform/undo.h"

namespace dimsmith {

/// Removes a key's versions and remembered events or, given `columns`, blanks those in them. No
/// earlier load can be taken back afterwards, since the rows kept for that go too, as does the
/// cache in `state_folder`. The record names no key.
Repair erase_key(Engine& engine, DimensionTable& table, const std::string& transform,
                 const fs::path& state_folder, const Strings& key, const Strings& columns,
                 const std::function<void()>& last_moment);

}  // namespace dimsmith
