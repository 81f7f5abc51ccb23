#pragma once

#include <optional>
#include <string>

#include "dictionary/capabilities.h"
#include "dictionary/draft.h"

/// Lookups to put to a live dictionary, as SELECTs for the engine. Each gives a draft's key as
/// `k0`, `k1`...; `point` if it has ranges; `present`, which says whether the draft has a row
/// there; and the draft's answers as `v0`, `v1`...
namespace dimsmith {

/// For each key. With ranges: for each range's ends, and for the points beside them that no range
/// holds. `point` is the type that the live dictionary takes, of the kind of the draft's.
std::string questions_on_rows(const Draft& draft, const std::optional<Type>& point,
                              const Capabilities& server);

/// For a key that no one would have, whose answers are the defaults.
std::string question_on_defaults(const Draft& draft, const std::optional<Type>& point);

}  // namespace dimsmith
