#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "engine/engine.h"
#include "server/formats.h"
#include "snapshot/store.h"

namespace dimsmith {

/// Finds a snapshot's rows by key. It holds 8 bytes of memory for each row, and the rows in a
/// temporary file, in RowBinary. There a row starts with its key, and no key is the start of
/// another, so the index need not know any type. Thread-safe.
class KeyIndex {
 public:
  KeyIndex(Engine& engine, const OpenSnapshot& open);

  /// Every row of the keys in that file, once. Throws an HttpRefusal if they cannot be read.
  /// `keys` may be null for none.
  SharedFile look_up(Engine& engine, const File* keys, const ServedFormat& format) const;

 private:
  struct Found;

  std::string row_at(uint64_t offset) const;
  void collect(std::string_view key, Found& found) const;

  Snapshot snapshot_;
  File rows_ = File::temporary();  ///< Each row follows its length.
  /// Sorted. The high bits of a key's hash, above its row's offset.
  std::vector<uint64_t> entries_;
};

/// A FROM expression for as long as `open` lives.
std::string rows_of(Engine& engine, const OpenSnapshot& open);

}  // namespace dimsmith
