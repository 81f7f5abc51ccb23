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
  Schema columns;       ///< The definition's. A direct source may read them in other types.
  std::string select;   ///< Gives `columns`.
  std::string content;  ///< Equal for equal rows of equal types.
  uint64_t rows = 0;
  /// False if ClickHouse reads a table itself, and may rightly find more or fewer rows.
  bool count_is_exact = true;
  /// For a lazy layout, as dictHas takes it: the key of one of the rows, or any if there are none.
  std::string sample_key;
};

/// Everything of the definition but its audience and its source. Throws an Error if the rows do
/// not fit the layout or the server.
Draft draft_dictionary(Engine& engine, const Dictionary& dictionary, const DictionaryRows& rows,
                       const Profile& profile, const Capabilities& server,
                       const Precedent& precedent);

}  // namespace dimsmith
