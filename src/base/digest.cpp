#include "base/digest.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <sys/random.h>

#include "base/error.h"

namespace dimsmith {
namespace {

const unsigned char* unsigned_bytes(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

template <typename Fill>
std::string hex_digest(Fill fill) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  if (fill(reinterpret_cast<unsigned char*>(digest.data())) == nullptr) fail("SHA-256 failed");
  return to_hex(digest);
}

}  // namespace

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string hex;
  hex.reserve(bytes.size() * 2);
  for (const unsigned char byte : bytes) {
    hex += kDigits[byte / 16];
    hex += kDigits[byte % 16];
  }
  return hex;
}

std::string sha256_hex(std::string_view bytes) {
  return hex_digest(
      [&](unsigned char* out) { return SHA256(unsigned_bytes(bytes), bytes.size(), out); });
}

std::string hmac_sha256_hex(std::string_view key, std::string_view message) {
  return hex_digest([&](unsigned char* out) {
    return HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), unsigned_bytes(message),
                message.size(), out, nullptr);
  });
}

std::string random_hex(size_t bytes) {
  std::string random(bytes, '\0');
  if (getrandom(random.data(), bytes, 0) != static_cast<ssize_t>(bytes)) {
    fail("the system gave no random bytes");
  }
  return to_hex(random);
}

}  // namespace dimsmith
