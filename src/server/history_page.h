#pragma once

#include "server/html.h"
#include "server/status_sources.h"

namespace dimsmith {

/// The name of the search form's field for that part of a key, from 0.
std::string key_field(size_t part);

/// A search form for a dimension, filled with `key` if that is not empty.
Html key_search(const TransformOutline& transform, const Strings& key);

/// One key's versions on a timeline, or the `error` that kept them from being read.
Html history_page(const Outline& outline, const TransformOutline& transform, const Strings& key,
                  const KeyHistory& history, const std::string& error);

}  // namespace dimsmith
