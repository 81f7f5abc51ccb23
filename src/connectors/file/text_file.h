#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/file/unpack.h"
#include "engine/engine.h"

namespace dimsmith {

/// A private copy of a text file in UTF-8, without a byte order mark. It stays the same however
/// often it is read, whatever happens to the original.
class TextFile {
 public:
  /// `read` gives the original's bytes. `last_line` is put after them.
  TextFile(const Engine& engine, const std::function<void(const TakeBytes&)>& read,
           const TextOptions& options, std::string_view last_line = {},
           const std::string& wide_delimiter = {});

  const fs::path& path() const { return path_; }
  /// The start of the text, and whether that is all of it.
  std::string_view head() const { return head_; }
  bool head_is_all() const { return head_is_all_; }
  bool has_quote_or_backslash() const { return has_quote_or_backslash_; }
  /// Whether `\N` stands somewhere as if it were a field, with quotes or without.
  bool has_quoted_null() const { return has_quoted_null_; }
  bool has_bare_null() const { return has_bare_null_; }
  /// Turns the first `length` bytes of the copy into one blank line.
  void blank_out(size_t length);

 private:
  void look_at(std::string_view text);

  ScratchFolder folder_;
  fs::path path_;
  std::string head_;
  bool head_is_all_ = true;
  bool has_quote_or_backslash_ = false;
  bool has_quoted_null_ = false;
  bool has_bare_null_ = false;
  std::string last_bytes_ = "\n";
};

/// The `encoding` that keeps a text's bytes as they are.
constexpr std::string_view kBinaryEncoding = "binary";

bool is_utf8(std::string_view text);
/// Throws an Error that says where `text`, which `holder` holds, stops being UTF-8.
[[noreturn]] void refuse_bytes(std::string_view text, std::string_view holder);

/// The rows of a SELECT of `width` Strings, Nullable or not, from one file, in the file's order.
class TextCursor {
 public:
  /// `settings` are those of the format.
  TextCursor(Engine& engine, const std::string& select, const std::string& settings, size_t width);

  bool next() { return cursor_.next(); }
  void read(size_t column, std::optional<std::string_view>& value) {
    if (cursor_.is_null(column)) return value.reset();
    value.emplace(cursor_.text(column));
  }

 private:
  RowStreamPtr stream_;
  RowCursor cursor_;
};

/// An error of the engine's parsers, without its dump of the rows.
struct ParseFailure {
  static constexpr std::string_view kTooLarge =
      "a row takes over 1 GB of memory; is a quote left open?";

  explicit ParseFailure(std::string_view message);

  std::string reason;
  std::optional<uint64_t> row;
};

}  // namespace dimsmith
