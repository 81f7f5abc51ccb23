#include "connectors/clickhouse/table_lock.h"

#include <thread>

#include "base/digest.h"
#include "base/error.h"
#include "base/log.h"
#include "engine/sql.h"

namespace dimsmith::clickhouse {

TableLock::TableLock(const Client& client, std::string table)
    : client_(client),
      table_(std::move(table)),
      query_id_("dimsmith-lock-" +
                sha256_hex(client.run("SELECT currentDatabase()") + table_).substr(0, 16)),
      token_(random_hex(8)) {
  renew();
}

void TableLock::renew() {
  if (sleeper_ && is_held()) return;
  constexpr int kPatienceSeconds = 60;
  bool has_said = false;
  for (const Stopwatch waited; !try_to_take();) {
    if (waited.seconds() > kPatienceSeconds) {
      fail(
          "table '{}' is being written by another run, which did not finish in {} s; if its host "
          "is gone, run "
          "KILL QUERY WHERE query_id = '{}'",
          table_, kPatienceSeconds, query_id_);
    }
    if (waited.seconds() > 1 && !std::exchange(has_said, true))
      log::info("waiting for another load of table '{}'", table_);
    std::this_thread::sleep_for(std::chrono::milliseconds(has_said ? 250 : 20));
  }
}

bool TableLock::is_held() const {
  return !client_
              .run(fmt::format(
                  "SELECT 1 FROM system.processes WHERE query_id = '{}' AND query LIKE '%{}%'",
                  query_id_, token_))
              .empty();
}

bool TableLock::try_to_take() {
  sleeper_ = client_.start(
      fmt::format("SELECT sleepEachRow(0.02) AS lock_{} FROM system.numbers FORMAT Null", token_),
      {{"query_id", query_id_},
       {"readonly", "2"},
       {"cancel_http_readonly_queries_on_client_close", "1"},
       {"max_block_size", "1"},
       {"interactive_delay", "10000"},
       {"replace_running_query", "0"}});
  while (!sleeper_->wait_for_answer(2)) {
    if (is_held()) return true;
  }
  try {
    client_.finish(*sleeper_);
  } catch (const Error& error) {
    if (!contains(error.what(), "already running")) throw;
  }
  return false;
}

}  // namespace dimsmith::clickhouse
