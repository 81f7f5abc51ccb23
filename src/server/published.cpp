#include "server/published.h"

#include <algorithm>

#include "base/error.h"
#include "data/native.h"

namespace dimsmith {

std::optional<OpenSnapshot> open_published(const SnapshotStore& store, const std::string& name,
                                           const std::string& id) {
  std::optional<OpenSnapshot> open = store.open(name, id);
  if (!open || open->snapshot.rows == 0) return open;
  // ClickHouse would read a file of zeros, as a failing disk leaves, as a dictionary without rows.
  std::string column_count;
  native::append_length(open->snapshot.schema.size(), column_count);
  if (open->file.read_at(0, column_count.size()) != column_count) {
    fail("{} is damaged; delete it and publish again", open->file.path().string());
  }
  return open;
}

bool is_published(const SnapshotStore& store, const std::string& name, const std::string& file) {
  try {
    return std::ranges::any_of(store.manifest(name).editions, [&](const auto& entry) {
      return entry.second.snapshot.file == file;
    });
  } catch (const Error&) {
    return false;
  }
}

}  // namespace dimsmith
