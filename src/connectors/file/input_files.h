#pragma once

#include <vector>

#include "project/model.h"

namespace dimsmith {

struct InputFile {
  fs::path path;
  std::string name;                 ///< For messages.
  uint64_t max_bytes = UINT64_MAX;  ///< Once unpacked.
};

/// A source's file, the files that its pattern matches in the order of their paths' bytes, or its
/// download, which is put into `folder`. Never empty.
std::vector<InputFile> input_files(const Source& source, const fs::path& folder);

}  // namespace dimsmith
