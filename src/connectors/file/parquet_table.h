#pragma once

#include "engine/engine.h"
#include "project/model.h"

namespace dimsmith {

/// A Parquet file's rows in the file's own types, or in the `declared` ones.
Table read_parquet_table(Engine& engine, const Schema& declared, const Source& source);

}  // namespace dimsmith
