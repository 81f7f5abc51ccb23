#include "server/compression.h"

#include <map>

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "base/error.h"
#include "base/text.h"

namespace dimsmith {
namespace {

constexpr size_t kPieceBytes = size_t{1} << 17U;
/// The first client waits for the whole file.
constexpr int kFastestLevel = 1;

template <typename Take>
void for_each_piece(const File& file, Take take) {
  const uint64_t size = file.size();
  for (uint64_t at = 0; at < size; at += kPieceBytes) {
    take(file.read_at(at, kPieceBytes), at + kPieceBytes >= size);
  }
}

void write_gzip(const File& plain, File& packed) {
  constexpr int kGzipWindow = MAX_WBITS + 16;
  z_stream stream{};
  if (deflateInit2(&stream, kFastestLevel, Z_DEFLATED, kGzipWindow, MAX_MEM_LEVEL,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    fail("cannot start zlib");
  }
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> owned(&stream, deflateEnd);
  std::string out(kPieceBytes, '\0');
  for_each_piece(plain, [&](const std::string& piece, bool last) {
    stream.next_in = reinterpret_cast<const Bytef*>(piece.data());
    stream.avail_in = static_cast<uInt>(piece.size());
    do {
      stream.next_out = reinterpret_cast<Bytef*>(out.data());
      stream.avail_out = kPieceBytes;
      deflate(&stream, last ? Z_FINISH : Z_NO_FLUSH);
      packed.write({out.data(), kPieceBytes - stream.avail_out});
    } while (stream.avail_out == 0);
  });
}

void write_zstd(const File& plain, File& packed) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                     ZSTD_freeCCtx);
  if (!context) fail("cannot start zstd");
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, kFastestLevel);
  std::string buffer(kPieceBytes, '\0');
  for_each_piece(plain, [&](const std::string& piece, bool last) {
    ZSTD_inBuffer in{piece.data(), piece.size(), 0};
    for (size_t pending = 1; last ? pending != 0 : in.pos < in.size;) {
      ZSTD_outBuffer out{buffer.data(), buffer.size(), 0};
      pending = ZSTD_compressStream2(context.get(), &out, &in, last ? ZSTD_e_end : ZSTD_e_continue);
      if (ZSTD_isError(pending) != 0) fail("zstd failed: {}", ZSTD_getErrorName(pending));
      packed.write({buffer.data(), out.pos});
    }
  });
}

}  // namespace

std::string accepted_encoding(std::string_view header) {
  std::map<std::string, double> weights;
  for (const std::string& item : split(replace_all(to_lower(header), " ", ""), ',')) {
    const size_t q = item.find(";q=");
    weights[item.substr(0, q)] =
        q == std::string::npos ? 1 : parse_number<double>(item.substr(q + 3)).value_or(0);
  }
  // Whoever accepts anything gets what everyone can read.
  weights.emplace("gzip", weights["*"]);
  const std::string best = weights["zstd"] >= weights["gzip"] ? "zstd" : "gzip";
  return weights[best] > 0 && weights[best] >= weights["identity"] ? best : "";
}

SharedFile compress(const File& plain, std::string_view encoding) {
  constexpr uint64_t kOnePacket = 1400;
  if (plain.size() <= kOnePacket) return nullptr;
  const auto packed = std::make_shared<File>(File::temporary());
  (encoding == "zstd" ? write_zstd : write_gzip)(plain, *packed);
  return packed->size() <= plain.size() / 10 * 9 ? packed : nullptr;
}

}  // namespace dimsmith
