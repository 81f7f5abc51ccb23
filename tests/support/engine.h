#pragma once

#include <memory>

#include "engine/engine.h"
#include "project/model.h"

namespace dimsmith::test {

/// A new session of an embedded engine inside the test process.
std::unique_ptr<Engine> new_engine();
/// One on a server, or on a cluster of it.
std::unique_ptr<Engine> new_engine(const Connection& connection, const std::string& cluster = {});

}  // namespace dimsmith::test
