#include "connectors/clickhouse/client.h"

#include "base/digest.h"
#include "engine/sql.h"

namespace dimsmith::clickhouse {
namespace {

http::Request request_to(const Connection& connection, std::string sql, Settings settings) {
  if (!connection.database.empty()) settings.emplace("database", connection.database);
  const auto boundary = settings.extract(kFormBoundary);
  const Strings parameters = spell_each(settings, [](const auto& setting) {
    return http::escape(setting.first) + "=" + http::escape(setting.second);
  });
  const std::string url = fmt::format(
      "{}://{}/?{}", connection.tls || connection.scheme == "clickhouses" ? "https" : "http",
      http::authority(connection.host, connection.port), join(parameters, "&"));
  return {.method = "POST",
          .url = url,
          .headers = {boundary ? "Content-Type: multipart/form-data; boundary=" + boundary.mapped()
                               : "Content-Type: text/plain; charset=utf-8"},
          .body = std::move(sql),
          .user = connection.user.empty() ? "default" : connection.user,
          .password = connection.password,
          .ca_file = connection.ca_file,
          .connect_timeout_seconds = connection.connect_timeout_seconds,
          .timeout_seconds = connection.timeout_seconds};
}

[[noreturn]] void fail_with_reason(const http::Response& response) {
  if (!contains(response.body, "Code: ")) {
    fail("the answer is HTTP {} and not ClickHouse's; is this its HTTP port?", response.status);
  }
  // A refused login is followed by paragraphs of advice on resetting passwords.
  fail("{}", sql::error_reason(response.body.substr(0, response.body.find("\n\n"))));
}

}  // namespace

std::string Client::run(const std::string& sql, Settings settings) const {
  // Without this the server may answer 200 and then end the body with an error.
  settings.emplace("wait_end_of_query", "1");
  return finish(*start(sql, settings));
}

std::unique_ptr<http::Exchange> Client::start(std::string sql, const Settings& settings) const {
  if (id_prefix_.empty())
    return std::make_unique<http::Exchange>(request_to(connection_, std::move(sql), settings));
  Settings tagged = settings;
  // The reports keep the connection from looking idle. A longer interval would not do that, and
  // libcurl takes only some thousand headers.
  tagged.insert({{"query_id", id_prefix_ + random_hex(6)},
                 {"send_progress_in_http_headers", "1"},
                 {"http_headers_progress_interval_ms", "50000"}});
  http::Request request = request_to(connection_, std::move(sql), tagged);
  request.is_being_worked_on = [asker = Client(connection_), id = tagged["query_id"]] {
    try {
      return asker.is_running(id);
    } catch (const Error&) {
      return false;
    }
  };
  return std::make_unique<http::Exchange>(std::move(request));
}

bool Client::is_running(const std::string& query_id) const {
  try {
    run("SELECT 1", {{"query_id", query_id}, {"replace_running_query", "0"}});
    return false;
  } catch (const Error& error) {
    if (!is_already_running(error)) throw;
    return true;
  }
}

bool is_already_running(const Error& error) { return contains(error.what(), "already running"); }

std::string Client::label() const {
  return fmt::format("connection '{}' ({})", connection_.name,
                     http::authority(connection_.host, connection_.port));
}

std::string Client::finish(http::Exchange& exchange) const {
  return with_context(label(), [&] {
    http::Response response = exchange.rest();
    if (response.status != 200 || !response.header("x-clickhouse-exception-code").empty()) {
      fail_with_reason(response);
    }
    return std::move(response.body);
  });
}

std::vector<Record> Client::records(const std::string& select) const {
  const std::vector<TextRow> rows =
      sql::parse_tab_separated(run(select + "\nFORMAT TabSeparatedWithNames"));
  std::vector<Record> records;
  for (size_t row = 1; row < rows.size(); ++row) {
    Record& record = records.emplace_back();
    for (size_t column = 0; column < std::min(rows[0].size(), rows[row].size()); ++column) {
      record[rows[0][column].value_or("")] = rows[row][column].value_or("");
    }
  }
  return records;
}

}  // namespace dimsmith::clickhouse
