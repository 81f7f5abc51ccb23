#pragma once

#include <map>
#include <optional>
#include <string>

#include "dictionary/definition.h"
#include "dictionary/ranges.h"
#include "engine/engine.h"
#include "project/model.h"

namespace dimsmith {

/// The rows of a dictionary, in the engine.
struct DictionaryRows {
  std::string select;
  Schema schema;  ///< The key, any range, then the attributes.
  Strings key;    ///< Spelled as in `schema`.
  std::optional<RangeColumns> range;
  /// By attribute. A default is the project's text, and an expression is left out.
  std::map<std::string, ColumnTraits> traits;

  /// The key's column if it is a single integer; otherwise null.
  const Column* integer_key() const;
};

/// Whether it lists all of its columns, as ClickHouse's own XML does. Its stated types then read
/// values as they do there.
inline bool lists_its_columns(const Dictionary& dictionary) {
  return dictionary.exclude == Strings{"*"};
}

/// Applies `rows`, `where`, `exclude`, `range` and each <attribute> to a transform's rows.
/// `natural_key` is a dimension's, and for any `rows` but current its tk, version, start and end
/// come first. Throws an Error for an unknown column, a value that does not fit its stated type,
/// and a key that is NULL or has two rows at once: ClickHouse would keep one without a word.
DictionaryRows shape_rows(Engine& engine, const Dictionary& dictionary, const std::string& select,
                          const Schema& schema, const Strings& natural_key);

}  // namespace dimsmith
