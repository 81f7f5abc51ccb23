#pragma once

#include <condition_variable>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <thread>

#include "server/http_service.h"
#include "snapshot/store.h"

namespace dimsmith {

class KeyIndex;

/// What is made from snapshots. Each thing is made once, while others that want it wait, and is
/// let go within a second of its snapshot, also when no request comes. Thread-safe.
class SnapshotCache {
 public:
  struct Key {
    std::string dictionary;
    std::string snapshot;  ///< Its file's name.
    std::string form;

    auto operator<=>(const Key&) const = default;  // NOLINT(modernize-use-nullptr): it misreads <=>
  };
  using SharedIndex = std::shared_ptr<const KeyIndex>;

  /// Past `most_file_bytes`, the files that were asked for longest ago go, but never the last.
  SnapshotCache(SnapshotStore store, uint64_t most_file_bytes);

  /// A failure of `make` goes to all who wait, and is not remembered. A file may be null.
  SharedFile file(const Key& key, const std::function<SharedFile()>& make);
  SharedIndex index(const Key& key, const std::function<SharedIndex()>& make);

 private:
  struct Made {
    std::shared_ptr<const void> thing;
    uint64_t file_bytes = 0;
  };
  struct Entry {
    std::shared_future<Made> made;
    uint64_t file_bytes = 0;
    uint64_t last_use = 0;
  };

  Made get(const Key& key, const std::function<Made()>& make);
  void keep_within_limit(const Key& newest, uint64_t its_bytes);
  void drop_unpublished();

  SnapshotStore store_;
  uint64_t most_file_bytes_;
  std::mutex mutex_;
  std::map<Key, Entry> entries_;
  uint64_t uses_ = 0;
  std::condition_variable_any sleep_;
  std::jthread sweeper_;
};

}  // namespace dimsmith
