#pragma once

#include "convert/kettle/step.h"

/// The function that converts each type of step. Its file is named above it.
namespace dimsmith::kettle {

// flow.cpp
void pass_rows(Step& step);

// The steps that write or look up warehouse tables

}  // namespace dimsmith::kettle
