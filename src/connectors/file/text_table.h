#pragma once

#include "connectors/file/joined_rows.h"

namespace dimsmith {

/// Gives text rows their types: the declared ones, and guessed ones for the other columns.
void stream_text_rows(Engine& engine, JoinedRows& rows, const Source& source,
                      const FileRules& rules, const ConsumeRows& consume);

}  // namespace dimsmith
