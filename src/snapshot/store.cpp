#include "snapshot/store.h"

#include <algorithm>

#include <fcntl.h>

#include "base/digest.h"
#include "base/error.h"

namespace dimsmith {
namespace {

constexpr const char* kManifest = "manifest.json";
constexpr mode_t kFileMode = 0640;

Manifest read_manifest(const fs::path& folder) {
  const fs::path path = folder / kManifest;
  std::error_code error;
  if (!fs::exists(path, error) && !error) return {};
  const std::string text = read_file(path);
  return with_context(path.string(), [&] { return Manifest::from_json(text); });
}

bool is_intact(const fs::path& folder, const Snapshot& snapshot) {
  std::error_code missing;
  return fs::file_size(folder / snapshot.file, missing) == snapshot.bytes;
}

OpenSnapshot open_intact(const fs::path& folder, const Edition& edition) {
  const Snapshot& snapshot = edition.snapshot;
  File file(folder / snapshot.file, O_RDONLY);
  if (!is_intact(folder, snapshot)) fail("{} is damaged; publish again", file.path().string());
  return {edition.definition, snapshot, std::move(file)};
}

File lock_folder(const fs::path& folder) {
  constexpr double kLongestWait = 60;
  make_folder(folder);
  File lock(folder, O_RDONLY | O_DIRECTORY);
  if (!lock.lock(kLongestWait)) fail("another process is publishing {}", folder.string());
  return lock;
}

}  // namespace

fs::path SnapshotStore::folder_of(const std::string& name) const {
  constexpr size_t kLongest = 200;
  const bool plain = !name.empty() && name.size() <= kLongest && !name.starts_with('.') &&
                     name.find_first_of(std::string_view("/\0", 2)) == std::string::npos;
  return data_dir_ / "dictionaries" / (plain ? name : "." + sha256_hex(name));
}

Strings SnapshotStore::names() const {
  Strings found;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(data_dir_ / "dictionaries", ignored)) {
    if (fs::exists(entry.path() / kManifest, ignored)) found.push_back(entry.path().filename());
  }
  std::ranges::sort(found);
  return found;
}

Manifest SnapshotStore::manifest(const std::string& name) const {
  return read_manifest(folder_of(name));
}

std::optional<OpenSnapshot> SnapshotStore::open(const std::string& name,
                                                const std::string& id) const {
  for (std::string failed_file;;) {
    const Manifest published = manifest(name);
    const Edition* edition = published.find(id);
    if (edition == nullptr) return std::nullopt;
    try {
      return open_intact(folder_of(name), *edition);
    } catch (const Error&) {
      // A writer may have replaced the snapshot since we read the manifest.
      if (std::exchange(failed_file, edition->snapshot.file) == edition->snapshot.file) throw;
    }
  }
}

SnapshotWriter::SnapshotWriter(const SnapshotStore& store, const std::string& name)
    : folder_(store.folder_of(name)), lock_(lock_folder(folder_)), active_(read_manifest(folder_)) {
  for (const auto& [id, edition] : active_.editions) known_.push_back(edition.snapshot);
}

SnapshotWriter::~SnapshotWriter() {
  if (!active_is_certain_) return;
  std::set<std::string> needed;
  for (const auto& [id, edition] : active_.editions) needed.insert(edition.snapshot.file);
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder_, ignored)) {
    const fs::path& path = entry.path();
    const bool ours = path.extension() == ".native" || path.extension() == ".partial";
    if (ours && !needed.contains(path.filename())) fs::remove(path, ignored);
  }
}

Snapshot SnapshotWriter::put(const std::string& content, const Schema& schema,
                             const WriteRows& write_rows) {
  for (const Snapshot& snapshot : known_) {
    if (snapshot.content == content && is_intact(folder_, snapshot)) return snapshot;
  }
  Snapshot snapshot{
      .file = random_hex(8) + ".native", .content = content, .schema = schema, .time = now()};
  AtomicFile file(folder_ / snapshot.file, kFileMode);
  snapshot.rows = write_rows(file.aside().path());
  snapshot.bytes = fs::file_size(file.aside().path());
  file.commit();
  return known_.emplace_back(snapshot);
}

void SnapshotWriter::activate(const Manifest& manifest) {
  if (manifest == active_) return;
  active_is_certain_ = false;
  write_atomically(folder_ / kManifest, manifest.to_json(), kFileMode);
  active_ = manifest;
  active_is_certain_ = true;
}

void SnapshotWriter::remove() {
  std::error_code error;
  fs::remove(folder_ / kManifest, error);
  if (error) fail("cannot remove {}: {}", (folder_ / kManifest).string(), error.message());
  active_ = {};
}

}  // namespace dimsmith
