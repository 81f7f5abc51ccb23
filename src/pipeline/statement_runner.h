#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/clickhouse/client.h"
#include "engine/script.h"

namespace dimsmith {

/// Runs SQL that a user typed, somewhere, and prints what it gives in ClickHouse's formats.
class StatementRunner {
 public:
  virtual ~StatementRunner() = default;

  /// Only ClickHouse's SQL may have several statements, or name its format.
  virtual std::vector<Statement> split(const std::string& script) const {
    return split_script(script);
  }

  /// `max_rows` cuts a SELECT short. Gives the number of rows that the statement changed, if that
  /// is known and it gives none. `sink` may run on another thread.
  virtual std::optional<uint64_t> run(const Statement& statement, const std::string& format,
                                      std::optional<uint64_t> max_rows, const OutputSink& sink) = 0;
};

std::unique_ptr<StatementRunner> runner_in(std::shared_ptr<Engine> engine);

/// Connects. `settings` are ClickHouse's: for another database they shape only the output.
std::unique_ptr<StatementRunner> runner_on(const Connection& connection,
                                           const clickhouse::Settings& settings);

/// An embedded engine for printing a database's rows. If a server has taken `settings`, it gets
/// only those of formats.
std::shared_ptr<Engine> open_formatting_engine(clickhouse::Settings settings, bool server_has_them);

}  // namespace dimsmith
