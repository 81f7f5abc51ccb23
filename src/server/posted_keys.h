#pragma once

#include <optional>
#include <string_view>

#include "engine/engine.h"
#include "server/formats.h"

namespace dimsmith {

/// Walks the keys in a POST's body, and uses the session until it is destroyed. Whatever is wrong
/// with them is thrown as an HttpRefusal.
class PostedKeys {
 public:
  PostedKeys(Engine& engine, const File& body, const ServedFormat& format, const Schema& key);

  bool next();
  /// In RowBinary, with the types of the dictionary's key. It lasts until next().
  std::string_view key() { return cursor_->text(0); }

 private:
  template <typename Read>
  auto refusing(Read read) const;

  std::string expected_;
  RowStreamPtr stream_;
  std::optional<RowCursor> cursor_;
};

}  // namespace dimsmith
