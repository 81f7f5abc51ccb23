#include "convert/kettle/properties.h"

#include <algorithm>
#include <cstdlib>
#include <memory>

#include <openssl/bn.h>

#include "base/error.h"
#include "base/text.h"

namespace dimsmith::kettle {
namespace {

std::string utf8(unsigned code) {
  const auto tail = [&](unsigned shift) {
    return static_cast<char>(0x80U | (code >> shift & 63U));
  };
  if (code < 0x80) return {static_cast<char>(code)};
  if (code < 0x800) return {static_cast<char>(0xC0U | code >> 6U), tail(0)};
  if (code < 0x10000) return {static_cast<char>(0xE0U | code >> 12U), tail(6), tail(0)};
  return {static_cast<char>(0xF0U | code >> 18U), tail(12), tail(6), tail(0)};
}

unsigned code_unit(std::string_view text, size_t& at) {
  unsigned code = 0;
  const std::string_view digits = text.substr(std::min(at + 1, text.size()), 4);
  if (std::from_chars(digits.begin(), digits.end(), code, 16).ptr != digits.begin() + 4) {
    fail("\\u needs four hexadecimal digits");
  }
  at += 4;
  return code;
}

void add_property(std::string_view line, std::map<std::string, std::string>& properties) {
  std::string key;
  std::string value;
  std::string* part = &key;
  for (size_t at = 0; at < line.size(); ++at) {
    if (part == &key && contains("=: \t", line.substr(at, 1))) {
      at = line.find_first_not_of(" \t", at);
      if (at < line.size() && contains("=:", line.substr(at, 1))) {
        at = line.find_first_not_of(" \t", at + 1);
      }
      if (at >= line.size()) break;
      part = &value;
    }
    *part +=
        line[at] == '\\' && at + 1 < line.size() ? unescaped(line, ++at) : std::string(1, line[at]);
  }
  properties[key] = value;
}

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

std::string unescaped(std::string_view text, size_t& at) {
  if (text[at] != 'u') {
    const size_t letter = std::string_view("tnrf").find(text[at]);
    return {letter == std::string_view::npos ? text[at] : std::string_view("\t\n\r\f")[letter]};
  }
  const unsigned code = code_unit(text, at);
  if (code >> 10U != 0x36 || text.substr(at + 1, 2) != "\\u") return utf8(code);
  at += 2;
  return utf8(0x10000 + ((code & 0x3FFU) << 10U) + (code_unit(text, at) & 0x3FFU));
}

std::map<std::string, std::string> parse_properties(std::string_view text) {
  std::map<std::string, std::string> properties;
  std::string whole;
  for (std::string& line : split(replace_all(text, "\r\n", "\n") + "\n", '\n')) {
    line.erase(0, line.find_first_not_of(" \t"));
    if (whole.empty() && (line.empty() || line[0] == '#' || line[0] == '!')) continue;
    whole += line;
    if ((line.size() - (line.find_last_not_of('\\') + 1)) % 2 == 1) {
      whole.pop_back();
    } else {
      add_property(std::exchange(whole, ""), properties);
    }
  }
  return properties;
}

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
