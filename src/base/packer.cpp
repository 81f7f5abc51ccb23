#include "base/packer.h"

#include <string>

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "base/error.h"

namespace dimsmith {
namespace {

constexpr size_t kPieceBytes = size_t{1} << 17U;
constexpr int kFastestLevel = 1;

class GzipPacker : public Packer {
 public:
  explicit GzipPacker(Sink sink) : sink_(std::move(sink)) {
    constexpr int kGzipWindow = MAX_WBITS + 16;
    if (deflateInit2(&stream_, kFastestLevel, Z_DEFLATED, kGzipWindow, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
      fail("cannot start zlib");
    }
  }
  ~GzipPacker() override { deflateEnd(&stream_); }

  void pack(std::string_view bytes, bool last) override {
    stream_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream_.avail_in = static_cast<uInt>(bytes.size());
    do {
      stream_.next_out = reinterpret_cast<Bytef*>(buffer_.data());
      stream_.avail_out = kPieceBytes;
      deflate(&stream_, last ? Z_FINISH : Z_NO_FLUSH);
      sink_({buffer_.data(), kPieceBytes - stream_.avail_out});
    } while (stream_.avail_out == 0);
  }

 private:
  Sink sink_;
  std::string buffer_ = std::string(kPieceBytes, '\0');
  z_stream stream_{};
};

class ZstdPacker : public Packer {
 public:
  explicit ZstdPacker(Sink sink) : sink_(std::move(sink)) {
    if (!context_) fail("cannot start zstd");
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, kFastestLevel);
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
  }

  void pack(std::string_view bytes, bool last) override {
    ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
    for (size_t pending = 1; last ? pending != 0 : in.pos < in.size;) {
      ZSTD_outBuffer out{buffer_.data(), buffer_.size(), 0};
      pending =
          ZSTD_compressStream2(context_.get(), &out, &in, last ? ZSTD_e_end : ZSTD_e_continue);
      if (ZSTD_isError(pending) != 0) fail("zstd failed: {}", ZSTD_getErrorName(pending));
      sink_({buffer_.data(), out.pos});
    }
  }

 private:
  Sink sink_;
  std::string buffer_ = std::string(kPieceBytes, '\0');
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
};

}  // namespace

std::unique_ptr<Packer> Packer::open(std::string_view method, Sink sink) {
  if (method == "zstd") return std::make_unique<ZstdPacker>(std::move(sink));
  return std::make_unique<GzipPacker>(std::move(sink));
}

}  // namespace dimsmith
