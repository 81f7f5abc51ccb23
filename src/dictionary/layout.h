#pragma once

#include <optional>

#include "dictionary/capabilities.h"
#include "dictionary/definition.h"
#include "dictionary/profile.h"

namespace dimsmith {

/// The layout for what the project states, or an Error that says what to set instead.
/// A complex key changes how dictGet is called, so `auto` keeps to `had_complex_key` if known.
DictionaryLayout choose_layout(const Dictionary& dictionary, const DictionaryRows& rows,
                               const Profile& profile, const Capabilities& server,
                               std::optional<bool> had_complex_key);

}  // namespace dimsmith
