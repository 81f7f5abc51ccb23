#include "project/sql_text.h"

#include <algorithm>

namespace dimsmith {
namespace {

enum class Kind { Space, LineComment, BlockComment, Semicolon, Variable, Literal, Quoted, Other };

struct Token {
  Kind kind;
  size_t end;
};

/// Knows only where each dialect's quotes and comments end.
class Lexer {
 public:
  Lexer(std::string_view sql, std::string_view scheme, std::string_view delimiter = ";")
      : sql_(sql),
        delimiter_(delimiter),
        mysql_(scheme == "mysql"),
        // Standard quotes and comments, and names in [ ], cover the systems behind ODBC too.
        sqlite_(scheme == "sqlite" || scheme == "odbc"),
        postgresql_(scheme == "postgresql"),
        clickhouse_(!mysql_ && !sqlite_ && !postgresql_) {}

  bool has_backslash_escapes() const { return mysql_ || clickhouse_; }

  Token next(size_t at) const {
    const std::string_view rest = sql_.substr(at);
    const char c = rest.front();
    if (c == ' ' || c == '\t' || c == '\n') return {Kind::Space, at + 1};
    if (rest.starts_with(delimiter_)) return {Kind::Semicolon, at + delimiter_.size()};
    if (starts_line_comment(rest)) return {Kind::LineComment, past("\n", at)};
    if (rest.starts_with("/*")) return {Kind::BlockComment, block_comment_end(at)};
    if (rest.starts_with("${")) return {Kind::Variable, past("}", at)};
    if (c == '\'') return {Kind::Literal, quote_end(at, has_backslash_escapes())};
    if (c == '"') return {Kind::Quoted, quote_end(at, has_backslash_escapes())};
    if (c == '`') return {Kind::Quoted, quote_end(at, clickhouse_)};
    if (c == '[' && sqlite_) return {Kind::Quoted, past("]", at)};
    if (postgresql_ && equals_ignoring_case(rest.substr(0, 2), "e'")) {
      return {Kind::Quoted, quote_end(at + 1, true)};
    }
    if (clickhouse_ && rest.starts_with("‘")) return {Kind::Quoted, past("’", at)};
    if (clickhouse_ && rest.starts_with("“")) return {Kind::Quoted, past("”", at)};
    size_t end = at + 1;
    while ((c == '$' || is_word_character(c)) && is_word_character(peek(end))) ++end;
    if (c == '$' && peek(end) == '$' && (postgresql_ || clickhouse_)) {
      const size_t close = sql_.find(sql_.substr(at, end + 1 - at), end + 1);
      return {Kind::Quoted, close == std::string_view::npos ? sql_.size() : close + end + 1 - at};
    }
    return {Kind::Other, end};
  }

  char peek(size_t at) const { return at < sql_.size() ? sql_[at] : ' '; }

 private:
  size_t past(std::string_view mark, size_t from) const {
    return std::min(sql_.find(mark, from), sql_.size() - mark.size()) + mark.size();
  }

  bool starts_line_comment(std::string_view rest) const {
    if (rest.starts_with("--")) return !mysql_ || trim(rest.substr(2, 1)).empty();
    if (mysql_) return rest.starts_with('#');
    return clickhouse_ &&
           (rest.starts_with("# ") || rest.starts_with("#!") || rest.starts_with("//"));
  }

  size_t block_comment_end(size_t at) const {
    if (mysql_ || sqlite_) return past("*/", at + 2);
    int depth = 0;
    do {
      const std::string_view pair = sql_.substr(at, 2);
      const int change = pair == "/*" ? 1 : pair == "*/" ? -1 : 0;
      depth += change;
      at += change == 0 ? 1 : 2;
    } while (depth > 0 && at < sql_.size());
    return at;
  }

  size_t quote_end(size_t at, bool backslashes) const {
    const char mark = sql_[at];
    for (++at; at < sql_.size(); ++at) {
      if (sql_[at] == mark && peek(at + 1) != mark) return at + 1;
      if (sql_[at] == mark || (backslashes && sql_[at] == '\\')) ++at;
    }
    return sql_.size();
  }

  std::string_view sql_;
  std::string_view delimiter_;
  bool mysql_;
  bool sqlite_;
  bool postgresql_;
  bool clickhouse_;
};

/// Where a statement stands, without the semicolon and the line comments after it.
struct Span {
  size_t start = 0;
  size_t code = 0;  ///< Its first token that is not a comment.
  size_t end = 0;
};

std::vector<Span> statements_in(const LocatedText& sql, const Lexer& lexer) {
  std::vector<Span> spans;
  bool is_open = false;
  size_t start = 0;
  for (size_t at = 0; at < sql.text.size();) {
    const Token token = lexer.next(at);
    if (token.kind == Kind::Semicolon) {
      is_open = false;
      start = token.end;
    } else if (token.kind != Kind::Space && token.kind != Kind::LineComment) {
      if (!is_open && token.kind != Kind::BlockComment) {
        spans.push_back({sql.text.find_first_not_of(" \t\n", start), at});
        is_open = true;
      }
      if (is_open) spans.back().end = token.end;
    }
    at = token.end;
  }
  if (spans.empty()) throw sql.error(0, "the SQL is empty");
  return spans;
}

/// A neighbour that would merge with a quoted value, or change how it is read.
bool sticks_to_value(char c) { return is_word_character(c) || contains("'$}&\\", {&c, 1}); }

/// What a token that may hold variables stands for.
SqlText::Piece fill_in(const LocatedText& sql, const Lexer& lexer, size_t at, Token token,
                       Variables& variables) {
  const auto pieces = variables.expand(sql, at, token.end);
  if (pieces && pieces->size() == 1) return pieces->front();

  const size_t variable = sql.text.find("${", at);
  if (token.kind == Kind::Quoted) {
    throw sql.error(variable, "in SQL a variable is a value: write it bare or in single quotes");
  }
  if ((at > 0 && sticks_to_value(sql.text[at - 1])) || sticks_to_value(lexer.peek(token.end))) {
    throw sql.error(variable,
                    "in SQL a variable is a whole value: to join it to text, write 'text${NAME}'");
  }
  if (!pieces) return {"", true};

  std::string value;
  for (const SqlText::Piece& piece : *pieces) {
    if (!piece.is_value && lexer.has_backslash_escapes() && contains(piece.text, "\\")) {
      throw sql.error(variable,
                      "a string cannot hold both a backslash and a variable; use concat()");
    }
    value += piece.is_value ? enclose(piece.text, '\'').substr(1) : piece.text;
    if (piece.is_value) value.pop_back();
  }
  if (token.kind == Kind::Literal) {
    if (std::ranges::count(value, '\'') % 2 != 0) throw sql.error(at, "this quote is not closed");
    value = value.substr(1, value.size() - 2);
  }
  return {replace_all(value, "''", "'"), true};
}

std::vector<SqlText::Piece> pieces_of(const LocatedText& sql, const Lexer& lexer, const Span& span,
                                      Variables& variables, const Strings& queried = {}) {
  std::vector<SqlText::Piece> pieces;
  for (size_t at = span.start; at < span.end;) {
    const Token token = lexer.next(at);
    SqlText::Piece piece{sql.text.substr(at, token.end - at)};
    // The second dollar of an opening $$ belongs to the quote, whatever follows it.
    const size_t from = piece.text.starts_with("$$") ? 2 : 0;
    if (token.kind != Kind::LineComment && token.kind != Kind::BlockComment &&
        piece.text.find("${", from) != std::string::npos) {
      const auto found = std::ranges::find_if(queried, [&](const std::string& name) {
        return contains(piece.text, "${" + name + "}") || contains(piece.text, "${" + name + ":-");
      });
      if (found == queried.end()) {
        piece = fill_in(sql, lexer, at, token, variables);
      } else if (piece.text == "${" + *found + "}" && !sticks_to_value(lexer.peek(token.end)) &&
                 !sticks_to_value(lexer.peek(at - 1))) {
        piece = {.is_value = true, .variable = *found};
      } else {
        throw sql.error(at, "a <variable> is a whole value: write it bare, and without a default");
      }
    }
    if (piece.is_value || pieces.empty() || pieces.back().is_value) {
      pieces.push_back(std::move(piece));
    } else {
      pieces.back().text += piece.text;
    }
    at = token.end;
  }
  return pieces;
}

}  // namespace

bool SqlToken::is_name() const {
  return role == Role::Quoted || (role == Role::Word && (text[0] < '0' || text[0] > '9'));
}

std::string SqlToken::name() const {
  return role == Role::Quoted && text.size() > 1 ? text.substr(1, text.size() - 2) : text;
}

std::vector<SqlToken> tokens_of(std::string_view sql, std::string_view scheme) {
  using Role = SqlToken::Role;
  const Lexer lexer(sql, scheme);
  std::vector<SqlToken> tokens;
  int depth = 0;
  for (size_t at = 0; at < sql.size();) {
    const auto [kind, end] = lexer.next(at);
    const char c = sql[at];
    const Role role = kind == Kind::Space || c == '\r'                               ? Role::Space
                      : kind == Kind::LineComment || kind == Kind::BlockComment      ? Role::Comment
                      : kind == Kind::Literal                                        ? Role::Literal
                      : kind == Kind::Quoted                                         ? Role::Quoted
                      : is_word_character(c) || static_cast<unsigned char>(c) > 0x7F ? Role::Word
                                                                                     : Role::Other;
    if (c == ')') --depth;
    if (role != Role::Word || tokens.empty() || tokens.back().role != role) {
      tokens.push_back({role, "", depth});
    }
    tokens.back().text += sql.substr(at, end - at);
    if (c == '(') ++depth;
    at = end;
  }
  return tokens;
}

bool is_sorted_without_limit(const std::vector<SqlToken>& select) {
  const auto holds = [&](std::string_view word) {
    return std::ranges::any_of(select, [&](const SqlToken& token) { return token.is(word); });
  };
  return holds("order") && !holds("limit") && !holds("offset") && !holds("fetch") && !holds("top");
}

std::vector<SqlText::Piece> split_sql(const LocatedText& sql, std::string_view scheme,
                                      Variables& variables, const Strings& queried) {
  const Lexer lexer(sql.text, scheme);
  const std::vector<Span> spans = statements_in(sql, lexer);
  if (spans.size() > 1) throw sql.error(spans[1].code, "only one statement may stand here");
  return pieces_of(sql, lexer, spans.front(), variables, queried);
}

std::vector<std::vector<SqlText::Piece>> split_statements(const LocatedText& sql,
                                                          std::string_view scheme,
                                                          Variables& variables,
                                                          std::string_view delimiter) {
  const Lexer lexer(sql.text, scheme, delimiter);
  std::vector<std::vector<SqlText::Piece>> statements;
  for (const Span& span : statements_in(sql, lexer))
    statements.push_back(pieces_of(sql, lexer, span, variables));
  return statements;
}

}  // namespace dimsmith
