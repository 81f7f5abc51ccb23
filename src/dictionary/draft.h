#pragma once

#include <optional>
#include <string>

#include "dictionary/capabilities.h"
#include "dictionary/definition.h"
#include "dictionary/profile.h"
#include "project/model.h"

namespace dimsmith {

/// What queries already rely on, as far as it is known.
struct Precedent {
  std::optional<bool> complex_key;
  Schema columns;
};

/// A definition and its rows, not yet published.
struct Draft {
  Definition definition;
  std::string select;   ///< Gives definition.columns().
  std::string content;  ///< Equal for equal rows of equal types.
};

/// Everything of the definition but its source. Throws an Error if the rows do not fit the layout
/// or the server.
Draft draft_dictionary(const Dictionary& dictionary, const DictionaryRows& rows,
                       const Profile& profile, const Capabilities& server,
                       const Precedent& precedent);

}  // namespace dimsmith
