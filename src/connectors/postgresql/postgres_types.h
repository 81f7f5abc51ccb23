#pragma once

#include "connectors/bending.h"
#include "connectors/postgresql/postgres_session.h"
#include "connectors/target.h"

namespace dimsmith {

/// The plain type of a field. Any type that has no counterpart is text.
Type postgres_type(const PostgresField& field);

/// Whether it has one of the common types, none of which is an array.
bool is_postgres_scalar(const PostgresField& field);

/// The cast, if any, after which the field prints as its plain type reads.
std::string_view postgres_read_cast(const PostgresField& field, bool keeps_padding);

/// Whether such a column gives back exactly what was written to it.
bool postgres_keeps_values(const PostgresField& field);

/// StoredColumn::bends for a type as format_type() spells it.
bending::Test postgres_bending(const std::string& declared);

StoredColumn postgres_column_for(const Column& column);

}  // namespace dimsmith
