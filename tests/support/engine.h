#pragma once

#include <memory>

#include "engine/engine.h"

namespace dimsmith::test {

/// A new session of an embedded engine inside the test process.
std::unique_ptr<Engine> new_engine();

}  // namespace dimsmith::test
