#pragma once

#include <cstdint>
#include <string>

#include "engine/engine.h"

namespace dimsmith {

/// The rows of a dictionary, in the engine.
struct DictionaryRows {
  std::string select;
  Schema schema;
  Strings key;  ///< Spelled as in `schema`.

  /// The key's column if it is a single integer; otherwise null.
  const Column* integer_key() const;
};

/// What one pass over the rows tells.
struct Profile {
  uint64_t rows = 0;
  std::string digest;  ///< Of the values, in whatever order and blocks the rows come.
  bool has_negative_key = false;
  uint64_t largest_key = 0;  ///< Of a single integer key that has no negative value.
  Strings wide_times;        ///< Columns with a value that Date or DateTime cannot hold.
};

Profile profile_rows(Engine& engine, const DictionaryRows& rows);

/// Throws an Error that shows a few keys if any is NULL or repeated. ClickHouse would keep one of
/// those rows without a word.
void require_unique_keys(Engine& engine, const DictionaryRows& rows);

}  // namespace dimsmith
