#include "convert/kettle/encryption.h"

#include <algorithm>
#include <cstdlib>
#include <memory>

#include <openssl/bn.h>

#include "base/error.h"
#include "base/text.h"

namespace dimsmith::kettle {
namespace {

/// The big-endian bytes of a number, with zeros before them up to `size`.
std::string bytes_of(const std::string& digits, int (*parse)(BIGNUM**, const char*), size_t size) {
  BIGNUM* number = nullptr;
  const auto parsed = static_cast<size_t>(parse(&number, digits.c_str()));
  const std::unique_ptr<BIGNUM, decltype(&BN_free)> owner(number, BN_free);
  if (number == nullptr || parsed != digits.size()) fail("its encrypted password is damaged");
  std::vector<unsigned char> bytes(size);
  BN_bn2binpad(number, bytes.data(), static_cast<int>(size));
  return {bytes.begin(), bytes.end()};
}

}  // namespace

std::string decrypted(std::string_view text) {
  constexpr std::string_view kPrefix = "Encrypted ";
  if (!text.starts_with(kPrefix)) return trim(text) == trim(kPrefix) ? "" : std::string(text);
  const std::string hex(trim(text.substr(kPrefix.size())));
  if (hex.empty()) return "";
  const char* stated = std::getenv("KETTLE_TWO_WAY_PASSWORD_ENCODER_SEED");
  const std::string seed = stated != nullptr ? stated : "0933910847463829827159347601486730416058";
  const size_t size = std::max(hex.size(), seed.size());
  std::string bytes = bytes_of(hex, BN_hex2bn, size);
  const std::string mask = bytes_of(seed, BN_dec2bn, size);
  if (hex.starts_with('-')) {
    // Two's complement: a password whose first byte is not ASCII is a negative number.
    for (char& byte : bytes) byte = static_cast<char>(~byte);
    for (size_t at = size; at-- > 0 && ++bytes[at] == 0;) {
    }
  }
  std::ranges::transform(bytes, mask, bytes.begin(), std::bit_xor<>());
  return bytes.erase(0, bytes.find_first_not_of(hex.starts_with('-') ? '\xFF' : '\0'));
}

}  // namespace dimsmith::kettle
