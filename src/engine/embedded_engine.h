#pragma once

#include <memory>

#include "engine/engine.h"

namespace dimsmith {

/// A session of chDB, which is ClickHouse inside this process. The library starts with the first
/// statement, and keeps its files in a private folder under the first call's `scratch_parent`.
/// Make the first call before any other thread runs: it sets TZ.
std::unique_ptr<Engine> open_embedded_engine(const fs::path& scratch_parent);

/// Removes that folder. For the end of the process: the engine is of no use afterwards.
void remove_embedded_engine_files() noexcept;

}  // namespace dimsmith
