#include "connectors/odbc/utf16.h"

#include <locale>

#include "base/error.h"

namespace dimsmith::odbc {
namespace {

using Converter = std::codecvt<char16_t, char8_t, std::mbstate_t>;

const Converter& converter() {
  static const auto& facet = std::use_facet<Converter>(std::locale::classic());
  return facet;
}

}  // namespace

std::u16string to_utf16(std::string_view text) {
  std::u16string out(text.size(), 0);
  std::mbstate_t state{};
  const auto* from = reinterpret_cast<const char8_t*>(text.data());
  const char8_t* read = from;
  char16_t* written = out.data();
  converter().in(state, from, from + text.size(), read, out.data(), out.data() + out.size(),
                 written);
  if (read != from + text.size()) fail("text for an ODBC driver must be UTF-8");
  out.resize(static_cast<size_t>(written - out.data()));
  return out;
}

bool from_utf16(std::u16string_view text, std::string& out) {
  out.resize(text.size() * 3);
  std::mbstate_t state{};
  auto* to = reinterpret_cast<char8_t*>(out.data());
  const char16_t* read = text.data();
  char8_t* written = to;
  converter().out(state, text.data(), text.data() + text.size(), read, to, to + out.size(),
                  written);
  out.resize(static_cast<size_t>(written - to));
  return read == text.data() + text.size();
}

}  // namespace dimsmith::odbc
