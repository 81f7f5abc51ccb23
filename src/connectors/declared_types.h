#pragma once

#include <vector>

#include "engine/engine.h"
#include "project/model.h"

namespace dimsmith {

/// The types of a source's `<column name type/>`s. An Error of cause Usage names a bad one.
Schema declared_types(Engine& engine, const std::vector<DeclaredColumn>& columns);

}  // namespace dimsmith
