#include "server/compression.h"

#include <map>

#include "base/packer.h"
#include "base/text.h"

namespace dimsmith {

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
  const auto packer = Packer::open(encoding, [&](std::string_view bytes) { packed->write(bytes); });
  constexpr size_t kPieceBytes = size_t{1} << 17U;
  for (uint64_t at = 0, size = plain.size(); at < size; at += kPieceBytes) {
    packer->pack(plain.read_at(at, kPieceBytes), at + kPieceBytes >= size);
  }
  return packed->size() <= plain.size() / 10 * 9 ? packed : nullptr;
}

}  // namespace dimsmith
