#pragma once

#include <optional>
#include <string>

#include "dictionary/capabilities.h"
#include "dictionary/definition.h"
#include "dictionary/profile.h"

namespace dimsmith {

/// The layout for a project's `layout="wanted"`, or an Error that says what to set instead.
/// A complex key changes how dictGet is called, so `auto` keeps to `had_complex_key` if known.
DictionaryLayout choose_layout(const std::string& wanted, const DictionaryRows& rows,
                               const Profile& profile, const Capabilities& server,
                               std::optional<bool> had_complex_key);

}  // namespace dimsmith
