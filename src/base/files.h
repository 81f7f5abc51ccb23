#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <sys/types.h>

namespace dimsmith {

namespace fs = std::filesystem;

/// An open file. Every failure throws an Error that names the path and the system's reason.
class File {
 public:
  /// `flags` and `mode` are those of open(2).
  File(fs::path path, int flags, mode_t mode = 0600);
  File(File&& other) noexcept : path_(std::move(other.path_)), fd_(other.release()) {}
  File& operator=(File&&) = delete;
  ~File();

  const fs::path& path() const { return path_; }
  int fd() const { return fd_; }
  /// Another path to it, for this process only, made of plain characters. It outlasts the name.
  fs::path plain_path() const { return "/proc/self/fd/" + std::to_string(fd_); }
  /// Hands the descriptor to the caller.
  int release() { return std::exchange(fd_, -1); }

  /// An empty file without a name in the system's temporary folder. It goes with its last
  /// descriptor, however the process ends.
  static File temporary();

  uint64_t size() const;
  /// Up to `count` bytes; fewer only at the end of the file. Thread-safe.
  std::string read_at(uint64_t offset, size_t count) const;
  void write(std::string_view bytes);
  void sync();
  void rename(const fs::path& path);
  /// Waits up to `seconds` for an exclusive lock, which lasts until the file is closed.
  bool lock(double seconds);

 private:
  fs::path path_;
  int fd_;
};

/// A file that is written aside and takes the place of `path` in one step. Readers, and the disk
/// after a crash, see the old file or the new. Without commit() nothing changes.
class AtomicFile {
 public:
  /// The file gets exactly `mode`, whatever the umask.
  AtomicFile(fs::path path, mode_t mode);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  /// The file aside, named `.NAME.RANDOM.partial`.
  File& aside() { return aside_; }
  void commit();

 private:
  fs::path path_;
  File aside_;
};

std::string read_file(const fs::path& path);
void write_atomically(const fs::path& path, std::string_view bytes, mode_t mode = 0644);
/// Makes the folder and its parents. `mode` applies to the folder itself, if it is new.
void make_folder(const fs::path& path, mode_t mode = 0777);

/// A private folder inside `parent` that goes with this object. Making one also removes those that
/// killed processes left in `parent`.
class ScratchFolder {
 public:
  explicit ScratchFolder(const fs::path& parent);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { remove(); }

  const fs::path& path() const { return folder_.path(); }
  fs::path plain_path() const { return folder_.plain_path(); }
  void remove() const noexcept;

 private:
  File folder_;
};

}  // namespace dimsmith
