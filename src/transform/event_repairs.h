#pragma once

#include <string>

#include "transform/change_stream.h"
#include "transform/history.h"

namespace dimsmith {

/// The SELECT of `inputs.incoming`, as plain events. Each truncate becomes a delete of the keys
/// that began before it, and a value that Debezium left out as unchanged becomes the key's last.
/// Throws if that is not known. With a new truncate, `inputs.stored` must have all keys.
std::string as_plain_events(Engine& engine, const Layout& layout, const Pool::Inputs& inputs,
                            const StreamFacts& facts);

}  // namespace dimsmith
