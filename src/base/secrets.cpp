#include "base/secrets.h"

#include <algorithm>
#include <mutex>

#include "base/text.h"

namespace dimsmith {
namespace {

std::mutex secrets_mutex;
Strings secrets_longest_first;

}  // namespace

void register_secret(std::string_view secret) {
  // Masking a shorter one would garble ordinary words, and the gaps would give it away.
  constexpr size_t kShortest = 4;
  const std::lock_guard lock(secrets_mutex);
  if (secret.size() < kShortest || has(secrets_longest_first, secret)) return;
  const auto shorter =
      std::find_if(secrets_longest_first.begin(), secrets_longest_first.end(),
                   [&](const auto& other) { return other.size() < secret.size(); });
  secrets_longest_first.emplace(shorter, secret);
}

std::string redact(std::string_view text) {
  const std::lock_guard lock(secrets_mutex);
  std::string result(text);
  for (const std::string& secret : secrets_longest_first) {
    result = replace_all(result, secret, "***");
  }
  return result;
}

}  // namespace dimsmith
