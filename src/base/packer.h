#pragma once

#include <functional>
#include <memory>
#include <string_view>

namespace dimsmith {

/// Compresses bytes as they come, at the fastest level.
class Packer {
 public:
  using Sink = std::function<void(std::string_view)>;

  /// `method` is "gzip" or "zstd".
  static std::unique_ptr<Packer> open(std::string_view method, Sink sink);

  Packer() = default;
  Packer(const Packer&) = delete;
  Packer& operator=(const Packer&) = delete;
  virtual ~Packer() = default;

  /// The output is whole only after the `last` bytes, which may be none.
  virtual void pack(std::string_view bytes, bool last) = 0;
};

}  // namespace dimsmith
