#pragma once

#include "connectors/file/text_rows.h"

namespace dimsmith {

/// Gives text rows their types: the `declared` ones, and guessed ones for the other columns.
Table read_text_table(Engine& engine, TextRows& rows, const Schema& declared, const Source& source);

/// A table of these columns and no rows.
Table empty_table(Engine& engine, const Schema& schema);

}  // namespace dimsmith
