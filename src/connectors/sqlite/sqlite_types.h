#pragma once

#include <optional>
#include <string_view>

#include "connectors/target.h"

namespace dimsmith {

/// The plain type that a declared type stands for, if it says enough.
std::optional<Type> sqlite_declared_type(std::string_view declared);

/// A column whose affinity changes no value of that type. SQLite's numeric columns round decimals
/// and integers past 2^63, so those get declared types with TEXT or no affinity.
StoredColumn sqlite_column_for(const Column& column);

}  // namespace dimsmith
