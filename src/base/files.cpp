#include "base/files.h"

#include <cerrno>
#include <thread>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/error.h"
#include "base/time.h"

namespace dimsmith {
namespace {

constexpr std::string_view kScratchPrefix = "dimsmith-scratch-";

[[noreturn]] void fail_on(std::string_view action, const fs::path& path, int code = errno) {
  fail("cannot {} {}: {}", action, path.string(), std::generic_category().message(code));
}

fs::path folder_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

/// A scratch folder's owner holds its lock, so one that can be locked has no owner.
void remove_abandoned_scratch(const fs::path& parent) {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(parent, ignored)) {
    if (!entry.path().filename().string().starts_with(kScratchPrefix)) continue;
    const int fd = ::open(entry.path().c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0) continue;
    if (::flock(fd, LOCK_EX | LOCK_NB) == 0) fs::remove_all(entry.path(), ignored);
    ::close(fd);
  }
}

File make_scratch(const fs::path& parent) {
  make_folder(parent);
  remove_abandoned_scratch(parent);
  // The folder gets its real name only once it is locked, or another process could sweep it away.
  const std::string name = fmt::format("{}{}", kScratchPrefix, random_hex(6));
  const fs::path unlocked = fs::absolute(parent) / ("." + name);
  const fs::path path = fs::absolute(parent) / name;
  make_folder(unlocked, 0700);
  File folder(unlocked, O_RDONLY | O_DIRECTORY);
  folder.lock(0);
  folder.rename(path);
  return folder;
}

}  // namespace

File::File(fs::path path, int flags, mode_t mode)
    : path_(std::move(path)), fd_(::open(path_.c_str(), flags | O_CLOEXEC, mode)) {
  if (fd_ < 0) fail_on((flags & O_CREAT) != 0 ? "write" : "read", path_);
}

File::~File() {
  if (fd_ >= 0) ::close(fd_);
}

File File::temporary() { return {fs::temp_directory_path(), O_RDWR | O_TMPFILE}; }

uint64_t File::size() const {
  struct stat status {};
  if (::fstat(fd_, &status) != 0) fail_on("read", path_);
  return static_cast<uint64_t>(status.st_size);
}

std::string File::read_at(uint64_t offset, size_t count) const {
  std::string bytes(count, '\0');
  const ssize_t got = ::pread(fd_, bytes.data(), count, static_cast<off_t>(offset));
  if (got < 0) fail_on("read", path_);
  bytes.resize(static_cast<size_t>(got));
  return bytes;
}

void File::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(fd_, bytes.data(), bytes.size());
    if (written < 0) fail_on("write", path_);
    bytes.remove_prefix(static_cast<size_t>(written));
  }
}

void File::sync() {
  if (::fsync(fd_) != 0) fail_on("write", path_);
}

void File::rename(const fs::path& path) {
  if (::rename(path_.c_str(), path.c_str()) != 0) fail_on("write", path);
  path_ = path;
}

bool File::lock(double seconds) {
  const Stopwatch waited;
  while (::flock(fd_, LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) fail_on("lock", path_);
    if (waited.seconds() >= seconds) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return true;
}

AtomicFile::AtomicFile(fs::path path, mode_t mode)
    : path_(std::move(path)),
      aside_(folder_of(path_) /
                 fmt::format(".{}.{}.partial", path_.filename().string(), random_hex(4)),
             O_WRONLY | O_CREAT | O_EXCL) {
  if (::fchmod(aside_.fd(), mode) != 0) fail_on("write", path_);
}

AtomicFile::~AtomicFile() {
  if (aside_.path() != path_) ::unlink(aside_.path().c_str());
}

void AtomicFile::commit() {
  aside_.sync();
  aside_.rename(path_);
  File(folder_of(path_), O_RDONLY | O_DIRECTORY).sync();
}

std::string read_file(const fs::path& path) {
  const File file(path, O_RDONLY);
  std::string bytes;
  std::string buffer(size_t{1} << 16U, '\0');
  while (const ssize_t count = ::read(file.fd(), buffer.data(), buffer.size())) {
    if (count < 0) fail_on("read", path);
    bytes.append(buffer, 0, static_cast<size_t>(count));
  }
  return bytes;
}

void write_atomically(const fs::path& path, std::string_view bytes, mode_t mode) {
  AtomicFile file(path, mode);
  file.aside().write(bytes);
  file.commit();
}

void make_folder(const fs::path& path, mode_t mode) {
  std::error_code error;
  fs::create_directories(folder_of(path), error);
  if (error) fail_on("make the folder", path, error.value());
  if (::mkdir(path.c_str(), mode) != 0 && errno != EEXIST) fail_on("make the folder", path);
}

ScratchFolder::ScratchFolder(const fs::path& parent) : folder_(make_scratch(parent)) {}

void ScratchFolder::remove() const noexcept {
  std::error_code ignored;
  fs::remove_all(path(), ignored);
}

}  // namespace dimsmith
