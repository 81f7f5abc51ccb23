#pragma once

#include <string>

#include "dictionary/capabilities.h"
#include "dictionary/profile.h"

namespace dimsmith {

/// The type in which that server's dictionaries hold every value of the column, or an Error that
/// names the column. Where the values decide, the type that it has in `published` is kept.
Type dictionary_type(const Column& column, const Profile& profile, const Capabilities& server,
                     const Schema& published);

/// SQL that gives a value in such a type. A NULL that the type lacks becomes the attribute's stated
/// default, or the type's own if that is empty.
std::string as_dictionary_type(const std::string& value, const Type& from, const Type& to,
                               const std::string& stated_default);

/// Throws an Error of cause Usage unless the rule's default is a value of that type.
void check_default(Engine& engine, const AttributeRule& rule, const Type& type);
/// SQL that gives a default that passed for the type `stated` in the type `to`.
std::string default_as(const std::string& text, const Type& stated, const Type& to);

/// A SELECT of the values under those names, which the values themselves do not see.
std::string select_as(const Strings& values, const Strings& names, const std::string& from);

}  // namespace dimsmith
