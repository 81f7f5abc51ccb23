#pragma once

#include "convert/kettle/step.h"

/// The function that converts each type of step. Its file is named above it.
namespace dimsmith::kettle {

// flow.cpp
void pass_rows(Step& step);

// The steps that write or look up warehouse tables
// dimension_lookup.cpp
void dimension_lookup(Step& step);
// combination_lookup.cpp
void combination_lookup(Step& step);
// insert_update.cpp
void insert_update(Step& step);
void update_rows(Step& step);
// table_output.cpp
void table_output(Step& step);

}  // namespace dimsmith::kettle
