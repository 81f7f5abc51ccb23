#include "pipeline/export.h"

#include "base/error.h"
#include "base/log.h"
#include "connectors/clickhouse/clickhouse_database.h"
#include "connectors/registry.h"
#include "data/metered_stream.h"
#include "engine/formatting.h"
#include "engine/sql.h"
#include "pipeline/export_format.h"
#include "pipeline/row_counter.h"
#include "pipeline/statement_runner.h"

namespace dimsmith {

Export::Export(const Connection& connection, FileFormat format, clickhouse::Settings settings)
    : zone_(connection.zone),
      format_(std::move(format)),
      settings_(std::move(settings)),
      marks_utc_(!zone_.is_utc()) {
  if (connection.scheme == "clickhouse") {
    database_ = std::make_unique<ClickHouseDatabase>(connection, settings_);
  } else {
    database_ = open_source(connection);
  }
}

uint64_t Export::run(const std::string& select, std::optional<uint64_t> max_rows,
                     const OutputSink& sink) {
  std::string statement = without_last_semicolon(select);
  const bool on_clickhouse = dynamic_cast<ClickHouseDatabase*>(database_.get()) != nullptr;
  if (on_clickhouse) {
    const std::vector<Statement> script = split_script(select);
    if (script.size() != 1) fail_usage("give one statement");
    if (!script[0].format.empty())
      fail_usage("leave FORMAT out of the statement, and give --format");
    statement = first_rows_of(script[0].text, max_rows);
    if (const std::optional<uint64_t> rows = pass_through(statement, sink)) return *rows;
  }

  const std::shared_ptr<Engine> engine = open_formatting_engine(settings_, on_clickhouse);
  database_->begin_snapshot();
  rows_ = database_->run(statement, zone_).rows;
  if (!rows_) fail("the statement gives no rows");
  ExportFormat format(format_, rows_->schema(), marks_utc_);
  for (const auto& [name, value] : settings_) format.needed.erase(name);
  engine->set(format.needed);
  MeteredStream metered(*rows_, "exporting");
  return format_rows(engine, metered, format.name, max_rows, sink);
}

/// Gives nothing, and does nothing, if the server cannot write or count these rows.
std::optional<uint64_t> Export::pass_through(const std::string& select, const OutputSink& sink) {
  auto& server = dynamic_cast<ClickHouseDatabase&>(*database_);
  const clickhouse::Profile& profile = server.profile();
  const Schema columns = server.describe(sql::subquery(select));
  marks_utc_ = !settings_.contains("session_timezone") && has_local_times(columns, profile.zone());
  const ExportFormat format(format_, columns, marks_utc_);
  clickhouse::Settings wanted = profile.known(format.defaults);
  wanted.insert(format.needed.begin(), format.needed.end());
  RowCounter counter(format_);
  // Totals would follow the rows as if they were some.
  if (!profile.accepts(wanted) || (!counter.knows_format() && !profile.counts_rows()) ||
      (find_word(select, "WITH") != std::string::npos &&
       find_word(select, "TOTALS") != std::string::npos)) {
    log::debug("the server cannot write this {} exactly, so the embedded engine does",
               format_.name);
    return std::nullopt;
  }
  if (!counter.knows_format()) wanted.emplace("wait_end_of_query", "1");

  Meter meter("exporting");
  clickhouse::Answer answer = server.output_of(select, format.name, wanted);
  answer.pass_to([&](std::string_view piece) {
    counter.look_at(piece);
    meter.set(counter.rows());
    sink(piece);
  });
  if (!counter.at_end_of_row()) answer.fail_as_garbled();
  if (counter.knows_format()) return counter.rows();
  const std::optional<uint64_t> rows = answer.summary("result_rows");
  if (!rows) answer.fail_as_garbled();
  return rows;
}

}  // namespace dimsmith
