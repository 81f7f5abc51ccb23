#include "connectors/postgresql/postgres_copy.h"

#include <nlohmann/json.hpp>

#include "base/digest.h"
#include "base/error.h"
#include "data/batch_builder.h"
#include "data/row_cursor.h"

namespace dimsmith {
namespace {

constexpr std::string_view kNull = "\\N";
constexpr std::string_view kHexPrefix = "\\\\x";
/// After a backslash, each letter stands for the character below it.
constexpr std::string_view kLetters = "\\bfnrtv";
constexpr std::string_view kEscaped = "\\\b\f\n\r\t\v";

void unescape(std::string_view field, std::string& out) {
  for (size_t i = 0; i < field.size(); ++i) {
    out += field[i] == '\\' ? kEscaped.at(kLetters.find(field.at(++i))) : field[i];
  }
}

void unhex(std::string_view digits, std::string& out) {
  const auto value = [](char digit) { return digit <= '9' ? digit - '0' : digit - 'a' + 10; };
  for (size_t i = 0; i + 1 < digits.size(); i += 2) {
    out += static_cast<char>(value(digits[i]) * 16 + value(digits[i + 1]));
  }
}

void escape(const Column& column, std::string_view text, std::string& out) {
  size_t done = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (static_cast<unsigned char>(text[i]) > '\r' && text[i] != '\\') continue;
    if (text[i] == '\0') {
      fail("column '{}' holds {}, and PostgreSQL's text cannot hold a NUL character", column.name,
           show_value(text));
    }
    const size_t known = kEscaped.find(text[i]);
    if (known == std::string_view::npos) continue;
    out.append(text, done, i - done).append({'\\', kLetters[known]});
    done = i + 1;
  }
  out.append(text, done);
}

/// Numbers stay as they are written, which a JSON parser would not promise.
std::string array_text(const Column& column, std::string_view json) {
  std::string text;
  for (size_t at = 0; at < json.size(); ++at) {
    const char c = json[at];
    if (c != '"' && c != '{') {
      text += c == '[' ? '{' : c == ']' ? '}' : c;
      continue;
    }
    size_t end = at + 1;
    while (end < json.size() && json[end] != '"') end += json[end] == '\\' ? 2 : 1;
    const auto element = nlohmann::json::parse(json.substr(at, end + 1 - at), nullptr, false);
    if (!element.is_string())
      fail("column '{}' holds {}, which is no array of plain values", column.name,
           show_value(json));
    text += '"' + replace_all(replace_all(element.get<std::string>(), "\\", "\\\\"), "\"", "\\\"") +
            '"';
    at = end;
  }
  return text;
}

class CopiedRows : public RowByRowStream {
 public:
  CopiedRows(PostgresSession& session, const Schema& columns, const Zone& zone)
      : RowByRowStream(columns, zone), session_(session) {}

 private:
  bool add_row() override {
    std::optional<std::string_view> line = session_.receive_line();
    if (!line) return false;
    const Schema& columns = schema();
    for (size_t i = 0; i < columns.size(); ++i) {
      const std::string_view field = line->substr(0, line->find('\t'));
      line->remove_prefix(std::min(field.size() + 1, line->size()));
      field == kNull ? builder().add_null(i)
                     : builder().add_text(i, decode(columns[i].type, field));
    }
    return true;
  }

  std::string_view decode(const Type& type, std::string_view field) {
    if (type.kind != Kind::String || field.find('\\') == std::string_view::npos) return field;
    decoded_.clear();
    type.binary ? unhex(field.substr(kHexPrefix.size()), decoded_) : unescape(field, decoded_);
    return decoded_;
  }

  PostgresSession& session_;
  std::string decoded_;
};

}  // namespace

RowStreamPtr receive_copy(PostgresSession& session, const Schema& columns, const Zone& zone) {
  return std::make_unique<CopiedRows>(session, columns, zone);
}

void send_copy(PostgresSession& session, RowStream& rows, const Zone& zone,
               const std::vector<bool>& arrays) {
  constexpr size_t kPieceBytes = size_t{1} << 16U;
  const Schema& columns = rows.schema();
  std::string lines;
  for (RowCursor row(rows, zone); row.next();) {
    for (size_t i = 0; i < columns.size(); ++i) {
      if (row.is_null(i)) {
        lines += kNull;
      } else if (columns[i].type.binary) {
        lines.append(kHexPrefix).append(to_hex(row.text(i)));
      } else if (arrays[i] && row.text(i).starts_with('[')) {
        escape(columns[i], array_text(columns[i], row.text(i)), lines);
      } else {
        escape(columns[i], row.text(i), lines);
      }
      lines += i + 1 < columns.size() ? '\t' : '\n';
    }
    if (lines.size() < kPieceBytes) continue;
    session.send(lines);
    lines.clear();
  }
  session.send(lines);
  session.end_sending();
}

}  // namespace dimsmith
