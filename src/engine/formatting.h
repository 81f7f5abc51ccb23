#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "engine/script.h"

namespace dimsmith {

/// A SELECT of the first rows of another, in its order. Without `rows`, the same SELECT.
std::string first_rows_of(const std::string& select, std::optional<uint64_t> rows);

/// Prints a stream in one of ClickHouse's formats, in its order and in flat memory, and gives the
/// number of rows printed. Reads no more of it than `max_rows` need. `sink` runs on another thread.
/// If anything fails, this throws, though what `sink` got may look whole.
uint64_t format_rows(const std::shared_ptr<Engine>& engine, RowStream& rows,
                     const std::string& format, std::optional<uint64_t> max_rows,
                     const OutputSink& sink);

}  // namespace dimsmith
