#include "server/key_index.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include <xxhash.h>

#include "base/error.h"
#include "engine/sql.h"
#include "server/posted_keys.h"

namespace dimsmith {
namespace {

using RowLength = uint32_t;

/// Offsets within 256 GiB. The other 26 bits tell most keys apart without reading their rows.
constexpr uint64_t kOffsetMask = (uint64_t{1} << 38U) - 1;

uint64_t hash_of(std::string_view key) {
  return XXH3_64bits(key.data(), key.size()) & ~kOffsetMask;
}

}  // namespace

/// Appends to a file in large pieces.
class FileAppender {
 public:
  explicit FileAppender(File& file) : file_(file) {}

  void append(std::string_view bytes) {
    constexpr size_t kPieceBytes = size_t{1} << 16U;
    pending_ += bytes;
    if (pending_.size() >= kPieceBytes) flush();
  }

  void flush() {
    file_.write(pending_);
    pending_.clear();
  }

 private:
  File& file_;
  std::string pending_;
};

Schema key_of(const Snapshot& snapshot) {
  const auto first = snapshot.schema.begin();
  return {first, first + static_cast<ptrdiff_t>(snapshot.key_columns)};
}

struct KeyIndex::Found {
  std::vector<bool> has_entry;
  uint64_t count = 0;
  File file = File::temporary();
  FileAppender rows{file};
};

std::string rows_of(Engine& engine, const OpenSnapshot& open) {
  return engine.read_file(open.file.plain_path(), "Native", sql::structure(open.snapshot.schema));
}

KeyIndex::KeyIndex(Engine& engine, const OpenSnapshot& open) : snapshot_(open.snapshot) {
  entries_.reserve(snapshot_.rows);
  const RowStreamPtr stream = engine.stream(
      fmt::format("SELECT formatRow('RowBinary', {}), formatRow('RowBinary', *) FROM {}",
                  sql::names(names_of(key_of(snapshot_))), rows_of(engine, open)),
      {{"key", Type::bytes()}, {"row", Type::bytes()}});
  FileAppender file(rows_);
  uint64_t offset = 0;
  for (RowCursor cursor(*stream); cursor.next();) {
    const std::string_view row = cursor.text(1);
    if (offset > kOffsetMask || !std::in_range<RowLength>(row.size())) {
      fail("the rows are too large to be indexed");
    }
    entries_.push_back(hash_of(cursor.text(0)) | offset);
    const auto length = std::bit_cast<std::array<char, sizeof(RowLength)>>(RowLength(row.size()));
    file.append({length.data(), length.size()});
    file.append(row);
    offset += length.size() + row.size();
  }
  file.flush();
  if (entries_.size() != snapshot_.rows) fail("{} is damaged", open.file.path().string());
  std::ranges::sort(entries_);
}

std::string KeyIndex::row_at(uint64_t offset) const {
  constexpr size_t kMostRowsFit = 512;
  const std::string head = rows_.read_at(offset, kMostRowsFit);
  RowLength length = 0;
  std::memcpy(&length, head.data(), sizeof length);
  return sizeof length + length <= head.size() ? head.substr(sizeof length, length)
                                               : rows_.read_at(offset + sizeof length, length);
}

void KeyIndex::collect(std::string_view key, Found& found) const {
  const uint64_t hash = hash_of(key);
  for (auto i = static_cast<size_t>(std::ranges::lower_bound(entries_, hash) - entries_.begin());
       i < entries_.size() && (entries_[i] & ~kOffsetMask) == hash; ++i) {
    if (found.has_entry[i]) continue;
    const std::string row = row_at(entries_[i] & kOffsetMask);
    if (!row.starts_with(key)) continue;
    found.has_entry[i] = true;
    found.rows.append(row);
    ++found.count;
  }
}

SharedFile KeyIndex::look_up(Engine& engine, const File* keys, const ServedFormat& format) const {
  Found found{std::vector<bool>(entries_.size())};
  if (keys != nullptr) {
    for (PostedKeys posted(engine, *keys, format, key_of(snapshot_)); posted.next();) {
      collect(posted.key(), found);
    }
  }
  found.rows.flush();
  return convert_rows(
      engine,
      engine.read_file(found.file.plain_path(), "RowBinary", sql::structure(snapshot_.schema)),
      found.count, format);
}

}  // namespace dimsmith
