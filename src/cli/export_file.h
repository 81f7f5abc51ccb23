#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/files.h"
#include "base/packer.h"

namespace dimsmith::cli {

/// Where an export goes. A file is written aside, and without commit() nothing changes. `-` is
/// stdout; that, a pipe and a device get the bytes as they come.
class ExportFile {
 public:
  /// `compression` is empty, or a method of Packer's.
  ExportFile(const fs::path& path, const std::string& compression);

  void write(std::string_view bytes);
  void commit();

  uint64_t size() const { return size_; }
  /// What to remove if the process ends before commit(); or empty.
  fs::path aside() { return whole_ ? whole_->aside().path() : fs::path(); }

 private:
  void put(std::string_view bytes);

  std::optional<AtomicFile> whole_;
  std::optional<File> stream_;
  std::unique_ptr<Packer> packer_;
  uint64_t size_ = 0;
  uint64_t on_its_way_ = 0;  ///< Bytes that the disk has been asked to take.
};

}  // namespace dimsmith::cli
