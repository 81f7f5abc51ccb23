#include "connectors/clickhouse/sleeper.h"

namespace dimsmith::clickhouse {

// The profile's limits on size, time and speed must not end it.
Sleeper::Sleeper(const Client& client, const std::string& query_id, std::string_view token)
    : client_(client),
      query_(client.start(
          fmt::format(
              "SELECT sleepEachRow(0.02) AS asleep_{} FROM numbers(1000000000000) FORMAT Null",
              token),
          {{"query_id", query_id},
           {"readonly", "2"},
           {"cancel_http_readonly_queries_on_client_close", "1"},
           {"max_block_size", "1"},
           {"max_bytes_to_read", "0"},
           {"max_execution_time", "0"},
           {"max_rows_to_read", "0"},
           {"max_rows_to_read_leaf", "0"},
           {"timeout_before_checking_execution_speed", "1000000000"},
           {"interactive_delay", "10000"},
           {"replace_running_query", "0"}})) {}

bool Sleeper::wait_for_start(const std::function<bool()>& is_running) {
  while (!wait_for_end(2)) {
    if (is_running()) return true;
  }
  try {
    client_.finish(*query_);
  } catch (const Error& error) {
    if (!is_already_running(error)) throw;
  }
  return false;
}

}  // namespace dimsmith::clickhouse
