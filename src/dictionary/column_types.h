#pragma once

#include <string>

#include "dictionary/capabilities.h"
#include "dictionary/profile.h"

namespace dimsmith {

/// The type in which that server's dictionaries hold every value of the column, or an Error that
/// names the column. Where the values decide, the type that it has in `published` is kept.
Type dictionary_type(const Column& column, const Profile& profile, const Capabilities& server,
                     const Schema& published);

/// SQL that gives the column in such a type. A NULL that the type lacks becomes its default.
std::string as_dictionary_type(const Column& column, const Type& type);

}  // namespace dimsmith
