#pragma once

#include "connectors/file/file_rules.h"
#include "connectors/file/input_files.h"
#include "engine/engine.h"

namespace dimsmith {

/// The rows of Parquet, Avro or Native files, in the files' own types or in the declared ones.
/// `zone` is that of date-times which are no instants.
void stream_typed_files(Engine& engine, const std::vector<InputFile>& files,
                        const std::string& format, const Zone& zone, const FileRules& rules,
                        const ConsumeRows& consume);

}  // namespace dimsmith
