#include "engine/script.h"

#include <algorithm>
#include <array>
#include <future>
#include <span>
#include <thread>

#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "engine/sql.h"

namespace dimsmith {
namespace {

using Tokens = std::vector<std::string_view>;

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

size_t length_through(std::string_view text, std::string_view end) {
  const size_t at = text.find(end, 2);
  return at == std::string_view::npos ? text.size() : at + end.size();
}

/// The length of the comment or white space that `text` starts with.
size_t gap_length(std::string_view text) {
  if (text.starts_with("--") || text.starts_with("# ")) return length_through(text, "\n");
  if (text.starts_with("/*")) return length_through(text, "*/");
  return trim(text.substr(0, 1)).empty() ? 1 : 0;
}

size_t token_length(std::string_view text) {
  if (text.starts_with("$$")) return length_through(text, "$$");
  size_t end = 1;
  if (contains("'\"`", text.substr(0, 1))) {
    while (end < text.size() && text[end] != text[0]) end += text[end] == '\\' ? 2 : 1;
    return std::min(end + 1, text.size());
  }
  while (is_word_character(text[0]) && end < text.size() && is_word_character(text[end])) ++end;
  return end;
}

std::string text_of(std::span<const std::string_view> tokens) {
  if (tokens.empty()) return {};
  return {tokens.front().begin(), tokens.back().end()};
}

Statement read_statement(const Tokens& tokens) {
  const Strings words = spell_each(tokens, to_lower);
  Statement statement{.text = text_of(tokens)};
  statement.is_query = has({"select", "with", "from", "("}, words[0]) && !has(words, "outfile");
  if (words.size() > 2 && words[0] == "create" && words[1] == "dictionary") {
    statement.created_dictionary = replace_all(tokens[2], "`", "");
  }
  for (size_t at = 2; statement.is_query && at + 1 < words.size(); ++at) {
    const bool ends = at + 2 == words.size() || words[at + 2] == "settings";
    const bool is_a_name = has({"by", ",", "as", "from", "."}, words[at - 1]);
    if (words[at] != "format" || !ends || is_a_name || !is_word_character(words[at + 1][0]))
      continue;
    statement.format = tokens[at + 1];
    statement.text =
        text_of(std::span(tokens).first(at)) + " " + text_of(std::span(tokens).subspan(at + 2));
  }
  return statement;
}

}  // namespace

std::vector<Statement> split_script(std::string_view script) {
  std::vector<Tokens> parts(1);
  while (!script.empty()) {
    const size_t gap = gap_length(script);
    const std::string_view token = script.substr(0, gap > 0 ? gap : token_length(script));
    script.remove_prefix(token.size());
    if (token == ";") {
      parts.emplace_back();
    } else if (gap == 0) {
      parts.back().push_back(token);
    }
  }
  std::vector<Statement> statements;
  for (const Tokens& tokens : parts) {
    if (!tokens.empty()) statements.push_back(read_statement(tokens));
  }
  return statements;
}

bool is_query(std::string_view statement) {
  const std::vector<Statement> script = split_script(statement);
  return !script.empty() && script.front().is_query;
}

std::string without_last_semicolon(std::string_view statement) {
  return std::string(statement.substr(0, statement.find_last_not_of("; \t\r\n") + 1));
}

void stream_statement(const std::shared_ptr<Engine>& engine, const Statement& statement,
                      const std::string& format, const OutputSink& sink) {
  if (!statement.is_query) {
    sink(engine->run(statement.text, format));
    return;
  }
  // Through a pipe the output is one document, with one header, in any format.
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail("cannot make a pipe");
  const std::string into_pipe = fmt::format("{}\nINTO OUTFILE '/proc/self/fd/{}' APPEND FORMAT {}",
                                            statement.text, ends[1], sql::name(format));
  std::packaged_task<void()> query([engine, into_pipe] { engine->execute(into_pipe); });
  std::future<void> outcome = query.get_future();
  std::thread([query = std::move(query), written_end = ends[1]]() mutable {
    query();
    close(written_end);
  }).detach();

  std::string buffer(size_t{1} << 16U, '\0');
  for (ssize_t count = 0; (count = read(ends[0], buffer.data(), buffer.size())) != 0;) {
    if (count < 0) fail("cannot read the engine's output");
    if (!sink({buffer.data(), static_cast<size_t>(count)})) return;
  }
  close(ends[0]);
  try {
    outcome.get();
  } catch (const Error&) {
    // A syntax error should point into what the user typed, not into the clause that we added.
    engine->execute(fmt::format("SELECT formatQuery({})", sql::text(statement.text)));
    throw;
  }
}

}  // namespace dimsmith
