#include "snapshot/token.h"

#include <fcntl.h>
#include <openssl/crypto.h>

#include "base/digest.h"
#include "base/error.h"
#include "base/secrets.h"
#include "base/text.h"

namespace dimsmith {
namespace {

constexpr const char* kTokenFile = "token";

std::string kept_token(const fs::path& data_dir) {
  const fs::path path = data_dir / kTokenFile;
  std::error_code unreadable;
  if (!fs::exists(path, unreadable)) {
    make_folder(data_dir);
    // `serve` and `publish` may both be the first, and must agree.
    File folder(data_dir, O_RDONLY | O_DIRECTORY);
    if (!folder.lock(10)) fail("another process holds {}", data_dir.string());
    if (!fs::exists(path, unreadable)) write_atomically(path, random_hex(24) + "\n", 0600);
  }
  std::string token(trim(read_file(path)));
  if (token.empty()) fail("{} is empty; delete it to get a new token", path.string());
  return token;
}

std::string derived_from(const std::string& secret, const std::string& dictionary) {
  return hmac_sha256_hex(secret, "dictionary:" + dictionary).substr(0, 32);
}

/// Compares digests, which have one length whatever is offered.
bool same_secret(const std::string& a, const std::string& b) {
  const std::string digest = sha256_hex(a);
  return CRYPTO_memcmp(digest.data(), sha256_hex(b).data(), digest.size()) == 0;
}

}  // namespace

Token::Token(const std::string& stated, const fs::path& data_dir)
    : secret_(stated.empty() ? kept_token(data_dir) : stated) {
  register_secret(secret_);
}

bool Token::exists(const std::string& stated, const fs::path& data_dir) {
  std::error_code unreadable;
  return !stated.empty() || fs::exists(data_dir / kTokenFile, unreadable);
}

std::string Token::derive(const std::string& dictionary) const {
  std::string derived = derived_from(secret_, dictionary);
  register_secret(derived);
  return derived;
}

bool Token::matches(const std::string& offered) const { return same_secret(offered, secret_); }

bool Token::matches_derived(const std::string& offered, const std::string& dictionary) const {
  return same_secret(offered, derived_from(secret_, dictionary));
}

}  // namespace dimsmith
