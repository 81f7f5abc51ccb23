#include "pipeline/row_counter.h"

#include <algorithm>
#include <bit>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace dimsmith {
namespace {

constexpr size_t kStride = 64;

/// A bit for each of the next 64 bytes that is `wanted`.
uint64_t places_of(char wanted, const char* bytes) {
  uint64_t places = 0;
#ifdef __SSE2__
  // NOLINTBEGIN(portability-simd-intrinsics)
#pragma GCC unroll 4
  for (size_t at = 0; at < kStride; at += sizeof(__m128i)) {
    const __m128i some = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes + at));
    places |= static_cast<uint64_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(some, _mm_set1_epi8(wanted))))
              << at;
  }
  // NOLINTEND(portability-simd-intrinsics)
#else
  for (size_t at = 0; at < kStride; ++at)
    places |= static_cast<uint64_t>(bytes[at] == wanted) << at;
#endif
  return places;
}

/// Of the line breaks outside of quotes, in text whose size is a multiple of 64.
template <bool HasQuotes>
uint64_t count_lines(std::string_view text, bool& in_quotes) {
  uint64_t lines = 0;
  uint64_t quoted = in_quotes ? UINT64_MAX : 0;
  for (size_t at = 0; at < text.size(); at += kStride) {
    if constexpr (HasQuotes) {
      // Each bit comes to say whether an odd number of quotes stands before it.
      uint64_t odd = places_of('"', &text[at]);
#pragma GCC unroll 6
      for (unsigned power = 0; power < 6; ++power) odd ^= odd << (1U << power);
      quoted = odd ^ (0 - (quoted >> (kStride - 1)));
    }
    const uint64_t breaks = places_of('\n', &text[at]) & ~quoted;
    // Without the instruction for it, counting bits is slow.
    lines += static_cast<uint64_t>((breaks & (breaks - 1)) == 0 ? std::min<uint64_t>(breaks, 1)
                                                                : std::popcount(breaks));
  }
  in_quotes = quoted >> (kStride - 1) != 0;
  return lines;
}

}  // namespace

bool RowCounter::knows_format() const {
  return format_.is_delimited() || format_.name == "json" || format_.name == "jsonl";
}

void RowCounter::look_at(std::string_view text) {
  if (text.empty() || !knows_format()) return;
  bytes_ += text.size();
  last_ = text.back();
  const auto count = format_.name == "csv" ? count_lines<true> : count_lines<false>;
  const size_t whole = text.size() / kStride * kStride;
  std::string rest(text.substr(whole));
  rest.resize(kStride);
  lines_ += count(text.substr(0, whole), in_quotes_);
  lines_ += count(rest, in_quotes_);
}

uint64_t RowCounter::rows() const {
  constexpr std::string_view kEmptyArray = "[\n\n]\n";
  if (format_.name == "json") return bytes_ <= kEmptyArray.size() || lines_ < 2 ? 0 : lines_ - 2;
  return lines_ - std::min<uint64_t>(lines_, format_.is_delimited() && format_.header ? 1 : 0);
}

}  // namespace dimsmith
