#pragma once

#include <string>

#include "engine/engine.h"

namespace dimsmith {

/// What becomes of NULL in a column that is not wanted Nullable.
enum class Nulls { AreRefused, BecomeDefaults };

/// A SELECT that gives the `wanted` columns, by name, of `select`, whose columns are `given`.
/// Throws, naming the column and a value, if a wanted type cannot hold each value exactly.
std::string conformed(Engine& engine, const std::string& select, const Schema& given,
                      const Schema& wanted, Nulls nulls = Nulls::AreRefused);

}  // namespace dimsmith
