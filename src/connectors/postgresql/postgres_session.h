#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/row_stream.h"
#include "project/model.h"

struct pg_conn;
struct pg_result;

namespace dimsmith {

/// A result's column as the server describes it. A domain shows as its base type.
struct PostgresField {
  std::string name;
  unsigned type = 0;
  int modifier = -1;
};

/// A libpq connection on which no wait outlasts the connection's timeout. Each call takes one
/// statement, and first ends a COPY that was left unfinished. Failures throw an Error that names
/// the connection.
class PostgresSession {
 public:
  explicit PostgresSession(const Connection& settings);

  const std::string& label() const { return label_; }

  /// Gives the number of rows that the statement matched.
  uint64_t execute(const std::string& sql);
  /// For small results.
  std::vector<TextRow> query(const std::string& sql);
  /// Does not run the statement.
  std::vector<PostgresField> describe(const std::string& sql);
  /// From now on, a failed statement rolls the open transaction back to here, and it goes on.
  void survive_failures();

  /// After executing COPY TO STDOUT: the next line, which lasts until the next call, or nothing
  /// once the server has confirmed the end.
  std::optional<std::string_view> receive_line();
  /// After executing COPY FROM STDIN.
  void send(std::string_view lines);
  void end_sending();

 private:
  using Result = std::unique_ptr<pg_result, void (*)(pg_result*)>;
  enum class Copy { None, Receiving, Sending };

  Result run(const std::string& sql);
  void settle();
  bool receive();
  Result last_result();
  Result checked(Result result) const;
  void flush();
  void wait(short events);
  void require(bool succeeded) const;

  std::string label_;
  int timeout_seconds_;
  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
  std::unique_ptr<char, void (*)(void*)> line_;
  size_t line_size_ = 0;
  Copy copy_ = Copy::None;
  bool has_savepoint_ = false;
  bool timed_out_ = false;
};

}  // namespace dimsmith
