#pragma once

#include <cstdint>
#include <string>

#include "dictionary/rows.h"

namespace dimsmith {

/// What one pass over the rows tells.
struct Profile {
  uint64_t rows = 0;
  std::string digest;  ///< Of the values, in whatever order and blocks the rows come.
  bool has_negative_key = false;
  uint64_t largest_key = 0;  ///< Of a single integer key that has no negative value.
  Strings wide_times;        ///< Columns with a value that Date or DateTime cannot hold.
};

Profile profile_rows(Engine& engine, const DictionaryRows& rows);

}  // namespace dimsmith
