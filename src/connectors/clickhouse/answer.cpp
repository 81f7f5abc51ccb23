#include "connectors/clickhouse/answer.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "engine/sql.h"

namespace dimsmith::clickhouse {
namespace {

/// ClickHouse's error text, with its marks, has up to 16 KiB.
constexpr size_t kTailBytes = size_t{17} << 10U;

std::string broke_off(const Error& error) {
  return fmt::format("the answer broke off: {}", error.what());
}

/// The error on the last line of an output, which is where servers without marks put it.
std::string_view unmarked_error(std::string_view tail) {
  const size_t code = tail.rfind("Code: ");
  if (code == std::string_view::npos) return {};
  const std::string_view error = trim(tail.substr(code));
  const bool is_one = contains(error, "Exception: ") &&
                      (contains(error, "(version ") || contains(error, "e.what()"));
  return is_one ? error : std::string_view();
}

}  // namespace

Answer::Answer(Client client, const std::string& sql, const Settings& settings)
    : client_(std::move(client)),
      exchange_(client_.start(sql, settings)),
      head_(with_context(client_.label(), [&] { return exchange_->head(); })) {
  if (head_.status != 200 || !head_.header("x-clickhouse-exception-code").empty()) {
    client_.finish(*exchange_);
  }
  if (const std::string tag = head_.header("x-clickhouse-exception-tag"); !tag.empty()) {
    error_mark_ = fmt::format("\r\n__exception__\r\n{}\r\n", tag);
  }
}

std::string_view Answer::next() {
  const std::string_view piece = receive();
  if (has_marked_error()) fail_as_garbled();
  return piece;
}

void Answer::pass_to(const std::function<void(std::string_view)>& take) {
  bool is_taking = false;
  try {
    exchange_->pass_rest_to([&](std::string_view piece) {
      remember(piece);
      if (has_marked_error()) return;
      is_taking = true;
      take(piece);
      is_taking = false;
    });
  } catch (const Error& error) {
    if (is_taking) throw;
    fail_with_last_words(broke_off(error));
  }
  if (has_marked_error()) fail_as_garbled();
}

std::string_view Answer::receive() {
  try {
    const std::string_view piece = exchange_->next();
    remember(piece);
    return piece;
  } catch (const Error& error) {
    fail_with_last_words(broke_off(error));
  }
}

void Answer::remember(std::string_view piece) {
  const std::string_view end = piece.substr(piece.size() - std::min(piece.size(), kTailBytes));
  tail_.erase(0, tail_.size() - std::min(tail_.size(), kTailBytes - end.size())).append(end);
}

/// The mark is not looked for in all of the output, since only the error's text follows it.
bool Answer::has_marked_error() const { return marks_errors() && contains(tail_, error_mark_); }

void Answer::fail_as_garbled() {
  for (size_t read = 0; read < kTailBytes;) {
    const size_t size = receive().size();
    if (size == 0) break;
    read += size;
  }
  fail_with_last_words("the answer is cut short, or is not in the format that was asked for");
}

void Answer::fail_with_last_words(std::string_view otherwise) const {
  std::string_view error = unmarked_error(tail_);
  if (marks_errors()) {
    const size_t mark = tail_.find(error_mark_);
    error =
        mark == std::string::npos ? "" : std::string_view(tail_).substr(mark + error_mark_.size());
  }
  fail("{}: {}", client_.label(),
       error.empty() ? std::string(otherwise) : sql::error_reason(error));
}

std::optional<uint64_t> Answer::summary(const std::string& name) const {
  const auto counts = nlohmann::json::parse(head_.header("x-clickhouse-summary"), nullptr, false);
  if (!counts.contains(name) || !counts[name].is_string()) return std::nullopt;
  return parse_number<uint64_t>(counts[name].get<std::string>());
}

uint64_t run_insert(const Client& client, const std::string& sql, Settings settings) {
  settings.emplace("wait_end_of_query", "1");
  Answer answer(client, sql, settings);
  answer.pass_to([](std::string_view) {});
  const std::optional<uint64_t> written = answer.summary("written_rows");
  if (!written)
    fail("{}: the answer has no X-ClickHouse-Summary; does a proxy drop it?", client.label());
  return *written;
}

}  // namespace dimsmith::clickhouse
