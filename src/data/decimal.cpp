#include "data/decimal.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <span>

namespace dimsmith::decimal {
namespace {

/// A two's complement integer of up to 256 bits, lowest limb first.
using Limbs = std::span<uint32_t>;
using LimbStore = std::array<uint32_t, 8>;

void multiply_add(Limbs limbs, uint64_t factor, uint64_t carry) {
  for (uint32_t& limb : limbs) {
    carry += limb * factor;
    limb = static_cast<uint32_t>(carry);
    carry >>= 32U;
  }
}

void negate(Limbs limbs) {
  for (uint32_t& limb : limbs) limb = ~limb;
  multiply_add(limbs, 1, 1);
}

char take_last_digit(Limbs limbs) {
  uint64_t rest = 0;
  for (auto limb = limbs.rbegin(); limb != limbs.rend(); ++limb) {
    rest = rest << 32U | *limb;
    *limb = static_cast<uint32_t>(rest / 10);
    rest %= 10;
  }
  return static_cast<char>('0' + rest);
}

}  // namespace

size_t width(const Type& type) {
  if (type.precision <= 9) return 4;
  if (type.precision <= 18) return 8;
  return type.precision <= 38 ? 16 : 32;
}

bool parse(std::string_view text, const Type& type, std::string& out) {
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  if (text.empty() || text == ".") return false;
  std::string_view whole = text.substr(0, text.find('.'));
  std::string_view fraction = text.substr(std::min(text.size(), whole.size() + 1));
  while (whole.starts_with('0')) whole.remove_prefix(1);
  while (fraction.ends_with('0')) fraction.remove_suffix(1);
  if (std::ssize(whole) > type.whole_digits() || std::ssize(fraction) > type.scale) return false;

  LimbStore store{};
  const Limbs limbs(store.data(), width(type) / 4);
  for (const std::string_view digits : {whole, fraction}) {
    for (const char digit : digits) {
      if (digit < '0' || digit > '9') return false;
      multiply_add(limbs, 10, digit - '0');
    }
  }
  for (auto i = std::ssize(fraction); i < type.scale; ++i) multiply_add(limbs, 10, 0);
  if (negative) negate(limbs);
  out.append(reinterpret_cast<const char*>(limbs.data()), limbs.size_bytes());
  return true;
}

void format(std::string_view bytes, int scale, std::string& out) {
  LimbStore store{};
  std::memcpy(store.data(), bytes.data(), bytes.size());
  Limbs limbs(store.data(), bytes.size() / 4);
  if (static_cast<int32_t>(limbs.back()) < 0) {
    out += '-';
    negate(limbs);
  }
  const auto first = std::ssize(out);
  for (int digits = 0; !limbs.empty() || digits <= scale; ++digits) {
    if (digits == scale && scale > 0) out += '.';
    out += take_last_digit(limbs);
    while (!limbs.empty() && limbs.back() == 0) limbs = limbs.first(limbs.size() - 1);
  }
  std::reverse(out.begin() + first, out.end());
}

}  // namespace dimsmith::decimal
