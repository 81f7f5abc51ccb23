#include "project/odbc_url.h"

#include <algorithm>
#include <span>

#include "base/error.h"
#include "base/secrets.h"

namespace dimsmith {
namespace {

constexpr std::string_view kScheme = "odbc:";

[[noreturn]] void refuse_odbc_url(std::string_view reason) {
  fail("bad URL: {}; write it like odbc:DSN or odbc:Driver=NAME;Server=HOST;UID=USER", reason);
}

bool may_be_secret(const std::string& key) {
  const auto parts = {"pwd", "pass", "token", "secret", "key", "auth", "credential"};
  return std::ranges::any_of(parts, [&](const char* part) { return contains(key, part); });
}

/// Takes a value and its semicolon off the start of `text`.
std::string take_value(std::string_view& text) {
  text = trim(text);
  std::string value;
  size_t end = std::min(text.find(';'), text.size());
  if (text.starts_with('{')) {
    for (end = 1; !text.substr(end).starts_with('}') || text.substr(end).starts_with("}}"); ++end) {
      if (end == text.size()) refuse_odbc_url("a { is not closed");
      value += text[end];
      if (text[end] == '}') ++end;
    }
    if (++end < text.size() && text[end] != ';') refuse_odbc_url("a ; is missing after a }");
  } else {
    value = trim(text.substr(0, end));
  }
  text.remove_prefix(std::min(end + 1, text.size()));
  return value;
}

}  // namespace

bool is_odbc_url(std::string_view url) {
  return equals_ignoring_case(url.substr(0, kScheme.size()), kScheme);
}

void store_odbc_url(std::string_view url, Connection& connection) {
  std::string text(url.substr(kScheme.size()));
  if (text.starts_with("//")) text.erase(0, 2);
  if (text.find_first_of(":@") < text.find('='))
    refuse_odbc_url("a user and a password go in UID= and PWD=");
  if (text.find('=') >= text.find(';')) text.insert(0, "DSN=");
  bool names_a_driver = false;
  for (std::string_view rest = text; !trim(rest).empty();) {
    const size_t equals = rest.find('=');
    if (equals >= rest.find(';'))
      refuse_odbc_url("a part of it has no =; put a value with a ; in { }");
    const std::string key(trim(rest.substr(0, equals)));
    rest.remove_prefix(equals + 1);
    const std::string value = take_value(rest);
    const std::string lower = to_lower(key);
    if (may_be_secret(lower)) register_secret(value);
    names_a_driver = names_a_driver || (has({"dsn", "driver", "filedsn"}, lower) && !value.empty());
    if (lower == "pwd" || lower == "password") {
      connection.password = value;
    } else {
      connection.database += fmt::format("{}={};", key, odbc_value(value));
    }
  }
  if (!names_a_driver) refuse_odbc_url("it names no DSN and no Driver");
}

std::string assemble_odbc_url(const std::vector<SqlText::Piece>& pieces) {
  std::string url;
  for (size_t i = 0; i < pieces.size(); ++i) {
    const auto& [text, is_value, variable] = pieces[i];
    const std::string after =
        join(spell_each(std::span(pieces).subspan(i + 1), std::mem_fn(&SqlText::Piece::text)), "");
    if (is_value && url.ends_with("={") && after.starts_with('}')) {
      url += replace_all(text, "}", "}}");
    } else {
      url += is_value && url.ends_with('=') && (after.empty() || after.starts_with(';'))
                 ? odbc_value(text)
                 : text;
    }
  }
  return url;
}

std::string odbc_value(std::string_view value) {
  if (value.find_first_of(";{}") == std::string_view::npos && trim(value) == value)
    return std::string(value);
  return fmt::format("{{{}}}", replace_all(value, "}", "}}"));
}

}  // namespace dimsmith
