#include "pipeline/statement_runner.h"

#include "base/digest.h"
#include "base/error.h"
#include "connectors/clickhouse/clickhouse_database.h"
#include "connectors/registry.h"
#include "engine/embedded_engine.h"
#include "engine/formatting.h"
#include "engine/sql.h"
#include "pipeline/export_format.h"

namespace dimsmith {
namespace {

Statement cut_short(Statement statement, std::optional<uint64_t> max_rows) {
  if (statement.is_query) statement.text = first_rows_of(statement.text, max_rows);
  return statement;
}

class EngineRunner : public StatementRunner {
 public:
  explicit EngineRunner(std::shared_ptr<Engine> engine) : engine_(std::move(engine)) {}

  std::optional<uint64_t> run(const Statement& statement, const std::string& format,
                              std::optional<uint64_t> max_rows, const OutputSink& sink) override {
    stream_statement(engine_, cut_short(statement, max_rows), format, sink);
    return std::nullopt;
  }

 private:
  std::shared_ptr<Engine> engine_;
};

class ClickHouseRunner : public StatementRunner {
 public:
  ClickHouseRunner(const Connection& connection, const clickhouse::Settings& settings)
      : settings_(settings), server_(connection, in_a_session(settings)) {}

  std::optional<uint64_t> run(const Statement& statement, const std::string& format,
                              std::optional<uint64_t> max_rows, const OutputSink& sink) override {
    const std::string text = cut_short(statement, max_rows).text;
    clickhouse::Settings wanted;
    if (format.starts_with("JSON")) {
      const auto want = [&](const clickhouse::Settings& setting) {
        const bool accepted = server_.profile().accepts(setting);
        if (accepted) wanted.insert(setting.begin(), setting.end());
        return accepted;
      };
      want({{"output_format_json_quote_64bit_integers", "0"}});
      // Without this, NaN and the infinities become null.
      if (!want({{"output_format_json_quote_denormals", "1"}}) && statement.is_query &&
          has_floats(server_.describe(sql::subquery(text)))) {
        format_rows(open_formatting_engine(settings_, true), *server_.run(text, {}).rows, format,
                    {}, sink);
        return std::nullopt;
      }
    }
    if (!statement.is_query) wanted.emplace("wait_end_of_query", "1");
    // SHOW cannot be a subquery.
    if (max_rows && find_word(text, "SHOW") == 0) {
      const clickhouse::Settings limit = {{"limit", std::to_string(*max_rows)}};
      if (server_.profile().accepts(limit)) wanted.insert(limit.begin(), limit.end());
    }
    clickhouse::Answer answer = server_.output_of(text, format, wanted);
    answer.pass_to(sink);
    return find_word(text, "INSERT") == 0 ? answer.summary("written_rows") : std::nullopt;
  }

 private:
  /// So that SET and temporary tables last through a script.
  static clickhouse::Settings in_a_session(clickhouse::Settings settings) {
    settings.emplace("session_id", random_hex(16));
    return settings;
  }

  clickhouse::Settings settings_;
  ClickHouseDatabase server_;
};

class DatabaseRunner : public StatementRunner {
 public:
  DatabaseRunner(const Connection& connection, const clickhouse::Settings& settings)
      : engine_(open_formatting_engine(settings, false)), database_(open_source(connection)) {}

  std::vector<Statement> split(const std::string& script) const override {
    const std::string text = without_last_semicolon(script);
    if (text.empty()) return {};
    return {{.text = text, .is_query = is_query(text)}};
  }

  std::optional<uint64_t> run(const Statement& statement, const std::string& format,
                              std::optional<uint64_t> max_rows, const OutputSink& sink) override {
    // In UTC, date-times without a zone print as they are stored.
    result_ = database_->run(statement.text, Zone());
    if (!result_.rows) return result_.changed;
    format_rows(engine_, *result_.rows, format, max_rows, sink);
    // A statement that changes rows is done only once all that it returns has been read.
    while (changes_rows(statement.text) && result_.rows->next()) {
    }
    return std::nullopt;
  }

 private:
  static bool changes_rows(std::string_view text) {
    return !is_query(text) || find_word(text, "RETURNING") != std::string::npos;
  }

  std::shared_ptr<Engine> engine_;
  std::unique_ptr<Database> database_;
  StatementResult result_;  ///< Some drivers read the rest of a result that is dropped.
};

}  // namespace

std::unique_ptr<StatementRunner> runner_in(std::shared_ptr<Engine> engine) {
  return std::make_unique<EngineRunner>(std::move(engine));
}

std::unique_ptr<StatementRunner> runner_on(const Connection& connection,
                                           const clickhouse::Settings& settings) {
  if (connection.scheme == "clickhouse")
    return std::make_unique<ClickHouseRunner>(connection, settings);
  return std::make_unique<DatabaseRunner>(connection, settings);
}

std::shared_ptr<Engine> open_formatting_engine(clickhouse::Settings settings,
                                               bool server_has_them) {
  std::shared_ptr<Engine> engine = open_embedded_engine(fs::temp_directory_path());
  std::erase_if(settings, [&](const auto& setting) {
    return server_has_them && !contains(setting.first, "format") &&
           setting.first != "session_timezone";
  });
  with_context("--setting takes ClickHouse's settings", [&] { engine->set(settings); });
  return engine;
}

}  // namespace dimsmith
