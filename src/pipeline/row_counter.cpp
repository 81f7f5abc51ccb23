#include "pipeline/row_counter.h"

#include <algorithm>
#include <bit>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace dimsmith {
namespace {

constexpr size_t kStride = 64;

/// A bit for each of up to 64 bytes that is `wanted`.
uint64_t places_of(char wanted, std::string_view bytes) {
  uint64_t places = 0;
  size_t at = 0;
#ifdef __SSE2__
  // NOLINTBEGIN(portability-simd-intrinsics)
  for (; at + sizeof(__m128i) <= bytes.size(); at += sizeof(__m128i)) {
    const __m128i some = _mm_loadu_si128(reinterpret_cast<const __m128i*>(&bytes[at]));
    places |= static_cast<uint64_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(some, _mm_set1_epi8(wanted))))
              << at;
  }
  // NOLINTEND(portability-simd-intrinsics)
#endif
  for (; at < bytes.size(); ++at) places |= static_cast<uint64_t>(bytes[at] == wanted) << at;
  return places;
}

}  // namespace

bool RowCounter::knows_format() const {
  return format_.is_delimited() || format_.name == "json" || format_.name == "jsonl";
}

void RowCounter::look_at(std::string_view text) {
  if (text.empty() || !knows_format()) return;
  bytes_ += text.size();
  last_ = text.back();
  const bool has_quotes = format_.name == "csv";
  for (size_t at = 0; at < text.size(); at += kStride) {
    const std::string_view bytes = text.substr(at, kStride);
    // Each bit comes to say whether an odd number of quotes stands before it.
    uint64_t quoted = has_quotes ? places_of('"', bytes) ^ static_cast<uint64_t>(in_quotes_) : 0;
    for (unsigned shift = 1; shift < kStride; shift *= 2) quoted ^= quoted << shift;
    in_quotes_ = quoted >> (kStride - 1) != 0;
    lines_ += static_cast<uint64_t>(std::popcount(places_of('\n', bytes) & ~quoted));
  }
}

uint64_t RowCounter::rows() const {
  constexpr std::string_view kEmptyArray = "[\n\n]\n";
  if (format_.name == "json") return bytes_ <= kEmptyArray.size() ? 0 : lines_ - 2;
  return lines_ - std::min<uint64_t>(lines_, format_.is_delimited() && format_.header ? 1 : 0);
}

}  // namespace dimsmith
