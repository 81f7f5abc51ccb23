#include "connectors/clickhouse/client.h"

#include "base/error.h"
#include "connectors/http/client.h"
#include "engine/sql.h"

namespace dimsmith::clickhouse {
namespace {

http::Request request_to(const Connection& connection, const std::string& sql, File* download) {
  // Without wait_end_of_query the server may answer 200 and then end the body with an error.
  std::string url =
      fmt::format("{}://{}/?wait_end_of_query=1",
                  connection.tls || connection.scheme == "clickhouses" ? "https" : "http",
                  http::authority(connection.host, connection.port));
  if (!connection.database.empty()) url += "&database=" + http::escape(connection.database);
  return {.method = "POST",
          .url = url,
          .headers = {"Content-Type: text/plain; charset=utf-8"},
          .body = sql,
          .user = connection.user.empty() ? "default" : connection.user,
          .password = connection.password,
          .ca_file = connection.ca_file,
          .download = download,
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

std::string Client::send(const std::string& sql, File* download) const {
  const std::string context = fmt::format("connection '{}' ({})", connection_.name,
                                          http::authority(connection_.host, connection_.port));
  return with_context(context, [&] {
    http::Response response = http::send(request_to(connection_, sql, download));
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
