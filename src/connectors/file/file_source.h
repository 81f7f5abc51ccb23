#pragma once

#include "connectors/rejects.h"
#include "engine/engine.h"
#include "project/model.h"

namespace dimsmith {

/// Reads a file source whole, checking every value. Declared columns have their declared types;
/// the others' types come from their values and are marked `guessed`. An empty file has no rows,
/// and if it has no header only its declared columns, which may be none. An Error names the file,
/// and the row and column of a bad value. If `rejects` allows it, such rows go there instead.
Table read_file_source(Engine& engine, const Source& source, Rejects* rejects = nullptr);

}  // namespace dimsmith
