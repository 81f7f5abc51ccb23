#pragma once

#include <functional>
#include <string_view>

#include "connectors/file/input_files.h"

namespace dimsmith {

using TakeBytes = std::function<void(std::string_view)>;

/// Gives a file's bytes piece by piece, unpacked if it is gzip or zstd. It reads the file once, so
/// that may be a pipe. A packed file that is cut short or damaged throws an Error.
void read_unpacked(const InputFile& file, const TakeBytes& take);

/// A file's unpacked bytes, for readers that move about in them.
class UnpackedFile {
 public:
  /// A copy is made below `scratch_parent` if the file is packed or is a pipe.
  UnpackedFile(const InputFile& file, const fs::path& scratch_parent);

  const fs::path& path() const { return path_; }

 private:
  std::optional<ScratchFolder> folder_;
  fs::path path_;
};

}  // namespace dimsmith
