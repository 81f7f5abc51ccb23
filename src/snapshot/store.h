#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/files.h"
#include "snapshot/manifest.h"

namespace dimsmith {

/// It stays readable after the store has let go of it.
struct OpenSnapshot {
  std::string definition;
  Snapshot snapshot;
  File file;
};

/// The data folder, which is the only link between `publish` and `serve`. Any number of threads
/// and processes may read while one writes. docs/serve.md describes the files.
class SnapshotStore {
 public:
  explicit SnapshotStore(fs::path data_dir) : data_dir_(std::move(data_dir)) {}

  /// The published dictionaries, in order.
  Strings names() const;
  /// Empty for a dictionary that has not been published.
  Manifest manifest(const std::string& name) const;
  /// The snapshot of that definition, or of the current one for an empty `id`; nothing if there is
  /// no such dictionary or definition. Throws if its file is missing or cut short.
  std::optional<OpenSnapshot> open(const std::string& name, const std::string& id) const;

 private:
  friend class SnapshotWriter;
  /// Any name gives a folder inside the store.
  fs::path folder_of(const std::string& name) const;

  fs::path data_dir_;
};

/// The one writer of a dictionary. Readers see nothing of its work before activate().
class SnapshotWriter {
 public:
  /// Writes rows over that file and gives their number.
  using WriteRows = std::function<uint64_t(const fs::path&)>;

  /// Waits a while for another writer, then throws.
  SnapshotWriter(const SnapshotStore& store, const std::string& name);
  SnapshotWriter(const SnapshotWriter&) = delete;
  SnapshotWriter& operator=(const SnapshotWriter&) = delete;
  /// Removes every file that the active manifest does not name, also those of killed writers.
  ~SnapshotWriter();

  const Manifest& active() const { return active_; }
  /// Calls `write_rows` only if the store lacks that content.
  Snapshot put(const std::string& content, const Schema& schema, const WriteRows& write_rows);
  /// Switches in one durable step.
  void activate(const Manifest& manifest);
  /// Unpublishes the dictionary in one step. Its files go with this object.
  void remove();

 private:
  fs::path folder_;
  File lock_;
  Manifest active_;
  bool active_is_certain_ = true;
  std::vector<Snapshot> known_;
};

}  // namespace dimsmith
