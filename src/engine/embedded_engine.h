#pragma once

#include <memory>

#include "engine/engine.h"

namespace dimsmith {

/// A session of chDB, which is ClickHouse inside this process. The library starts with the first
/// statement, and keeps its files in a private folder under the first call's `scratch_parent`.
/// Make the first call before any other thread runs: it sets TZ.
std::unique_ptr<Engine> open_embedded_engine(const fs::path& scratch_parent);

/// The least that the engine can work in, for each statement that runs at a time.
constexpr uint64_t kLeastMemory = 500'000'000;

/// Makes joins, sorts and groups spill to that folder early enough for `jobs` of them to fit in
/// `bytes`, and fails a statement that would still need more. Call it before the first statement.
void limit_embedded_engine(uint64_t bytes, size_t jobs);
bool is_embedded_engine_limited();

/// Removes that folder. For the end of the process: the engine is of no use afterwards.
void remove_embedded_engine_files() noexcept;

}  // namespace dimsmith
