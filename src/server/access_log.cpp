#include "server/access_log.h"

#include <algorithm>

#include "base/log.h"
#include "base/secrets.h"
#include "base/time.h"

namespace dimsmith {
namespace {

std::string printable(std::string_view text, char lowest) {
  std::string shown;
  for (const char c : text) {
    const bool plain = c >= lowest && c <= '~' && c != '%';
    shown += plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return shown;
}

/// A mistyped URL can put a token anywhere, and a dictionary's own is known only by its shape.
std::string without_tokens(std::string_view text) {
  constexpr const char* kHex = "0123456789abcdef";
  constexpr size_t kTokenDigits = 32;
  std::string safe = redact(text);
  for (size_t at = 0; (at = safe.find_first_of(kHex, at)) != std::string::npos; ++at) {
    const size_t digits = std::min(safe.find_first_not_of(kHex, at), safe.size()) - at;
    if (digits >= kTokenDigits) safe.replace(at, digits, "***");
  }
  return safe;
}

std::string word(std::string_view text) {
  constexpr size_t kLongest = 300;
  return printable(without_tokens(text).substr(0, kLongest), '!');
}

std::string describe(const HttpRequest& request) {
  const std::string format = request.parameter("format");
  return fmt::format("{} {}", word(request.method),
                     word(request.path + (format.empty() ? "" : "?format=" + format)));
}

}  // namespace

void log_access(const HttpRequest& request, const HttpOutcome& outcome) {
  log::write(
      request.path == kHealthPath ? log::Level::Debug : log::Level::Info,
      fmt::format("{} {} {} {} {} {:.3f}", format_time(floor_to(now(), kSecond)), request.peer,
                  describe(request), outcome.status == 0 ? "-" : std::to_string(outcome.status),
                  outcome.whole ? std::to_string(outcome.bytes) : "cut", outcome.seconds));
}

void log_failure(const HttpRequest& request, std::string_view reason) {
  log::write(log::Level::Error, fmt::format("{}: {}", describe(request), printable(reason, ' ')));
}

}  // namespace dimsmith
