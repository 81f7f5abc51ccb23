#include "cli/export_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/error.h"
#include "cli/console.h"

namespace dimsmith::cli {
namespace {

mode_t mode_of_new_file() {
  const mode_t mask = umask(0);
  umask(mask);
  return 0666U & ~mask;
}

}  // namespace

ExportFile::ExportFile(const fs::path& path, const std::string& compression) {
  if (!compression.empty())
    packer_ = Packer::open(compression, [this](std::string_view bytes) { put(bytes); });
  if (path == "-" || path == "/dev/stdout") return;
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) {
    const fs::path folder = fs::absolute(path).parent_path();
    if (stat(folder.c_str(), &status) != 0)
      fail("cannot write {}: there is no folder {}", path.string(), folder.string());
    whole_.emplace(path, mode_of_new_file());
  } else if (S_ISREG(status.st_mode)) {
    whole_.emplace(fs::canonical(path), status.st_mode & 0777U);
  } else {
    stream_.emplace(path, O_WRONLY);
  }
}

void ExportFile::write(std::string_view bytes) {
  packer_ ? packer_->pack(bytes, false) : put(bytes);
}

void ExportFile::put(std::string_view bytes) {
  size_ += bytes.size();
  if (!whole_) return stream_ ? stream_->write(bytes) : static_cast<void>(print_for_reader(bytes));
  whole_->aside().write(bytes);
  // The disk works while rows arrive, which leaves little for the sync at the end.
  constexpr uint64_t kStep = uint64_t{8} << 20U;
  if (size_ - on_its_way_ < kStep) return;
  const uint64_t length = (size_ - on_its_way_) / kStep * kStep;
  sync_file_range(whole_->aside().fd(), static_cast<off_t>(on_its_way_), static_cast<off_t>(length),
                  SYNC_FILE_RANGE_WRITE);
  on_its_way_ += length;
}

void ExportFile::commit() {
  if (packer_) packer_->pack({}, true);
  if (whole_) whole_->commit();
}

}  // namespace dimsmith::cli
