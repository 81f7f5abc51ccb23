#pragma once

#include "data/function_stream.h"

namespace dimsmith {

/// The column that numbered() adds.
Column row_number_column();

/// The same rows with a last column that counts them from 1. `rows` must outlive the result.
FunctionStream numbered(RowStream& rows);

}  // namespace dimsmith
