#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "connectors/clickhouse/client.h"

namespace dimsmith::clickhouse {

/// A statement's output, piece by piece. Failures throw as Client's do, also in mid-stream. But a
/// server that does not mark its errors (see Profile) may put one in the output and end as usual.
class Answer {
 public:
  /// Waits for the answer to begin.
  Answer(Client client, const std::string& sql, const Settings& settings);

  /// Lasts until the next call. Empty only at the end.
  std::string_view next();
  /// The same for all that is left, and faster.
  void pass_to(const std::function<void(std::string_view)>& take);
  /// For an output that stops making sense: throws the error that the server put there, if any.
  [[noreturn]] void fail_as_garbled();

  bool marks_errors() const { return !error_mark_.empty(); }
  /// A count such as "written_rows", as of the answer's start, if the server gives it.
  std::optional<uint64_t> summary(const std::string& name) const;

 private:
  std::string_view receive();
  void remember(std::string_view piece);
  bool has_marked_error() const;
  [[noreturn]] void fail_with_last_words(std::string_view otherwise) const;

  Client client_;
  std::unique_ptr<http::Exchange> exchange_;
  http::Response head_;
  std::string error_mark_;
  std::string tail_;  ///< The last bytes that came.
};

/// Runs an INSERT to its end, and gives the number of rows that it wrote.
uint64_t run_insert(const Client& client, const std::string& sql, Settings settings);

}  // namespace dimsmith::clickhouse
