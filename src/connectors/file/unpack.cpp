#include "connectors/file/unpack.h"

#include <cerrno>
#include <cstring>
#include <memory>

#define ZLIB_CONST
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "base/error.h"

namespace dimsmith {
namespace {

constexpr size_t kPiece = size_t{1} << 18U;

bool is_gzip(std::string_view start) { return start.starts_with("\x1f\x8b\x08"); }

bool is_zstd(std::string_view start) {
  // The second is the frame that pzstd puts first.
  return start.starts_with("\x28\xb5\x2f\xfd") || start.starts_with("\x50\x2a\x4d\x18");
}

/// A file in pieces, all of one size but the last.
class Pieces {
 public:
  explicit Pieces(const fs::path& path) : file_(path, O_RDONLY) { advance(); }

  /// Empty at the end.
  std::string_view current() const { return {buffer_.data(), size_}; }

  void advance() {
    for (size_ = 0; size_ < buffer_.size();) {
      const ssize_t length = read(file_.fd(), &buffer_[size_], buffer_.size() - size_);
      if (length < 0) fail("cannot read it: {}", std::strerror(errno));
      if (length == 0) return;
      size_ += length;
    }
  }

 private:
  File file_;
  std::string buffer_ = std::string(kPiece, '\0');
  size_t size_ = 0;
};

void unpack_gzip(Pieces& pieces, const TakeBytes& take) {
  constexpr int kGzipWindow = MAX_WBITS + 16;
  z_stream stream{};
  if (inflateInit2(&stream, kGzipWindow) != Z_OK) fail("cannot start zlib");
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, inflateEnd);
  std::string out(kPiece, '\0');
  int state = Z_OK;
  for (; !pieces.current().empty(); pieces.advance()) {
    stream.next_in = reinterpret_cast<const Bytef*>(pieces.current().data());
    stream.avail_in = pieces.current().size();
    while (stream.avail_in > 0) {
      // Packed files that are joined end to end make one.
      if (state == Z_STREAM_END) inflateReset(&stream);
      stream.next_out = reinterpret_cast<Bytef*>(out.data());
      stream.avail_out = out.size();
      state = inflate(&stream, Z_NO_FLUSH);
      if (state != Z_OK && state != Z_STREAM_END) {
        fail("its gzip data is damaged ({})", stream.msg != nullptr ? stream.msg : zError(state));
      }
      take({out.data(), out.size() - stream.avail_out});
    }
  }
  if (state != Z_STREAM_END) fail("its gzip data is cut short");
}

void unpack_zstd(Pieces& pieces, const TakeBytes& take) {
  const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(),
                                                                   ZSTD_freeDCtx);
  std::string out(kPiece, '\0');
  size_t awaited = 0;
  for (; !pieces.current().empty(); pieces.advance()) {
    for (ZSTD_inBuffer in{pieces.current().data(), pieces.current().size(), 0}; in.pos < in.size;) {
      ZSTD_outBuffer filled{out.data(), out.size(), 0};
      awaited = ZSTD_decompressStream(context.get(), &filled, &in);
      if (ZSTD_isError(awaited) != 0) {
        fail("cannot unpack its zstd data ({})", ZSTD_getErrorName(awaited));
      }
      take({out.data(), filled.pos});
    }
  }
  if (awaited != 0) fail("its zstd data is cut short");
}

}  // namespace

void read_unpacked(const InputFile& file, const TakeBytes& take) {
  uint64_t size = 0;
  const TakeBytes limited = [&](std::string_view bytes) {
    if ((size += bytes.size()) > file.max_bytes) {
      fail("it unpacks to more than max-size, {}", count_of(file.max_bytes, "byte"));
    }
    take(bytes);
  };
  Pieces pieces(file.path);
  if (is_gzip(pieces.current())) return unpack_gzip(pieces, limited);
  if (is_zstd(pieces.current())) return unpack_zstd(pieces, limited);
  for (; !pieces.current().empty(); pieces.advance()) limited(pieces.current());
}

UnpackedFile::UnpackedFile(const InputFile& file, const fs::path& scratch_parent)
    : path_(file.path) {
  if (std::error_code ignored; fs::is_regular_file(path_, ignored)) {
    const std::string start = File(path_, O_RDONLY).read_at(0, 4);
    // A Native file of 31 columns and 1035 rows starts like gzip.
    const bool is_native = path_.extension() == ".native";
    if (is_native || (!is_gzip(start) && !is_zstd(start))) return;
  }
  path_ = folder_.emplace(scratch_parent).path() / "unpacked";
  File copy(path_, O_WRONLY | O_CREAT | O_EXCL);
  read_unpacked(file, [&](std::string_view bytes) { copy.write(bytes); });
}

}  // namespace dimsmith
