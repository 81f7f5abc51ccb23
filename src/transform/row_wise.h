#pragma once

#include "engine/engine.h"
#include "project/model.h"

namespace dimsmith {

/// Whether each row of the transform's SELECT comes of one row of `source`, whatever its others
/// hold. It judges by the text, and may wrongly say no.
bool is_row_wise(Engine& engine, const Transform& transform, const Source& source);

}  // namespace dimsmith
