#pragma once

#include "connectors/file/file_rules.h"
#include "connectors/rejects.h"
#include "engine/engine.h"
#include "project/model.h"

namespace dimsmith {

/// Streams a source's file, files or download to `consume`, checking every value. Declared columns
/// have their declared types; the others' types come from their values and are marked `guessed`.
/// An empty file has no rows, and if it has no header only its declared columns, which may be none.
/// An Error names the file, and the row and column of a bad value.
///
/// If a late row shows that the earlier ones must be read another way, the stream throws and
/// `consume` is called again. It must not use the engine's session.
void stream_file(Engine& engine, const Source& source, const FileRules& rules,
                 const ConsumeRows& consume);

/// The same, into the engine, wherever that runs. If `rejects` allows it, rows that do not fit go
/// there.
Table read_file_source(Engine& engine, const Source& source, Rejects* rejects = nullptr,
                       const Schema& earlier = {});

}  // namespace dimsmith
