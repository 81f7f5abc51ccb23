#include "server/snapshot_cache.h"

#include <algorithm>

#include "server/published.h"

namespace dimsmith {

SnapshotCache::SnapshotCache(SnapshotStore store, uint64_t most_file_bytes)
    : store_(std::move(store)),
      most_file_bytes_(most_file_bytes),
      sweeper_([this](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
          drop_unpublished();
          std::unique_lock lock(mutex_);
          sleep_.wait_for(lock, stop, std::chrono::seconds(1), [] { return false; });
        }
      }) {}

SharedFile SnapshotCache::file(const Key& key, const std::function<SharedFile()>& make) {
  const Made made = get(key, [&] {
    const SharedFile file = make();
    return Made{file, file ? file->size() : 0};
  });
  return std::static_pointer_cast<const File>(made.thing);
}

SnapshotCache::SharedIndex SnapshotCache::index(const Key& key,
                                                const std::function<SharedIndex()>& make) {
  return std::static_pointer_cast<const KeyIndex>(get(key, [&] { return Made{make()}; }).thing);
}

SnapshotCache::Made SnapshotCache::get(const Key& key, const std::function<Made()>& make) {
  std::unique_lock lock(mutex_);
  Entry& entry = entries_[key];
  entry.last_use = ++uses_;
  if (entry.made.valid()) {
    const std::shared_future<Made> made = entry.made;
    lock.unlock();
    return made.get();
  }
  std::promise<Made> promise;
  entry.made = promise.get_future().share();
  lock.unlock();
  Made made;
  try {
    made = make();
  } catch (...) {
    promise.set_exception(std::current_exception());
    lock.lock();
    entries_.erase(key);
    throw;
  }
  promise.set_value(made);
  keep_within_limit(key, made.file_bytes);
  return made;
}

void SnapshotCache::keep_within_limit(const Key& newest, uint64_t its_bytes) {
  const std::lock_guard lock(mutex_);
  if (entries_.contains(newest)) entries_.at(newest).file_bytes = its_bytes;
  uint64_t total = its_bytes;
  std::map<uint64_t, Key, std::greater<>> newest_first;
  for (const auto& [key, entry] : entries_) {
    if (entry.file_bytes > 0 && key != newest) newest_first[entry.last_use] = key;
  }
  for (const auto& [use, key] : newest_first) {
    total += entries_.at(key).file_bytes;
    if (its_bytes > 0 && total > most_file_bytes_) entries_.erase(key);
  }
}

void SnapshotCache::drop_unpublished() {
  std::vector<Key> keys;
  std::unique_lock lock(mutex_);
  for (const auto& [key, entry] : entries_) keys.push_back(key);
  lock.unlock();
  for (const Key& key : keys) {
    if (is_published(store_, key.dictionary, key.snapshot)) continue;
    lock.lock();
    // Freeing a large file takes a while, so that happens after the unlock.
    const auto dropped = entries_.extract(key);
    lock.unlock();
  }
}

}  // namespace dimsmith
