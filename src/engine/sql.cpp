#include "engine/sql.h"

#include <fmt/core.h>

#include "base/text.h"

namespace dimsmith::sql {
namespace {

std::string quote(std::string_view value, char mark) {
  std::string quoted(1, mark);
  for (const char c : value) {
    if (static_cast<unsigned char>(c) < ' ') {
      quoted += fmt::format("\\x{:02x}", static_cast<int>(c));
      continue;
    }
    if (c == mark || c == '\\') quoted += '\\';
    quoted += c;
  }
  return quoted + mark;
}

std::optional<std::string> unescape(std::string_view field) {
  if (field == "\\N") return std::nullopt;
  constexpr std::string_view kLetters = "0bfnrt";
  constexpr std::string_view kMeanings("\0\b\f\n\r\t", kLetters.size());
  std::string value;
  for (size_t i = 0; i < field.size(); ++i) {
    const bool escaped = field[i] == '\\' && i + 1 < field.size();
    const size_t letter = escaped ? kLetters.find(field[++i]) : std::string_view::npos;
    value += letter == std::string_view::npos ? field[i] : kMeanings[letter];
  }
  return value;
}

/// Removes from `start` up to `end`, or to the end of the text if `end` does not follow.
void erase_clause(std::string& text, std::string_view start, std::string_view end = {}) {
  const size_t from = text.find(start);
  if (from == std::string::npos) return;
  const size_t to = end.empty() ? std::string::npos : text.find(end, from);
  text.erase(from, to == std::string::npos ? to : to - from);
}

}  // namespace

std::string name(std::string_view identifier) { return quote(identifier, '`'); }

std::string names(const Strings& identifiers) { return join(spell_each(identifiers, name)); }

std::string text(std::string_view value) { return quote(value, '\''); }

std::string time(Micros instant) {
  return fmt::format("fromUnixTimestamp64Micro(toInt64({}), 'UTC')", instant);
}

std::string cast(std::string_view expression, const Type& type) {
  return fmt::format("CAST({}, {})", expression, text(type.sql()));
}

std::string structure(const Schema& schema) {
  return join(spell_each(
      schema, [](const Column& column) { return name(column.name) + " " + column.type.sql(); }));
}

std::string subquery(std::string_view select) { return fmt::format("({}\n)", select); }

std::string renamed(std::string_view select, const Strings& columns) {
  return fmt::format("SELECT * FROM {} AS renamed({})", subquery(select), names(columns));
}

std::string any_of(const Strings& conditions) {
  Strings stated;
  for (const std::string& condition : conditions) {
    if (!condition.empty()) stated.push_back("(" + condition + ")");
  }
  return join(stated, " OR ");
}

std::vector<TextRow> parse_tab_separated(std::string_view output) {
  std::vector<TextRow> rows;
  if (output.empty()) return rows;
  if (output.ends_with('\n')) output.remove_suffix(1);
  for (const std::string& line : split(output, '\n')) {
    TextRow& row = rows.emplace_back();
    for (const std::string& field : split(line, '\t')) row.push_back(unescape(field));
  }
  return rows;
}

std::string error_reason(std::string_view error) {
  std::string reason(error);
  for (const char* tail : {", Stack trace", "\nStack trace", " (version ",
                           ", e.what() = ", ": while executing 'FUNCTION", ": While executing ",
                           ": In scope ", ". In scope ", " In scope ", ". Expected one of"}) {
    erase_clause(reason, tail);
  }
  erase_clause(reason, " in scope ", ". Maybe you meant");
  // Wrapped errors repeat the prefix: "Code: 1. DB::Exception: Code: 2. DB::NetException: ...".
  constexpr std::string_view kPrefixEnd = "Exception: ";
  for (size_t code = 0; (code = reason.find("Code: ")) != std::string::npos;) {
    const size_t end = reason.find(kPrefixEnd, code);
    if (end == std::string::npos) break;
    reason.erase(code, end + kPrefixEnd.size() - code);
  }
  reason = trim(reason);
  // What is left may end in the error's name: ". (UNKNOWN_TABLE)".
  const size_t name_start = reason.find_last_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_)");
  if (reason.ends_with(')') && name_start != std::string::npos && name_start > 1 &&
      reason.compare(name_start - 2, 3, ". (") == 0) {
    reason.erase(name_start - 2);
  }
  constexpr size_t kLongest = 1000;
  if (reason.size() > kLongest) reason.replace(kLongest, std::string::npos, "...");
  return replace_all(reason, "\n", " ");
}

}  // namespace dimsmith::sql
