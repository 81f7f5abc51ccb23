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
      token_(random_hex(8)) {}

bool TableLock::take(double seconds) {
  // The server needs a moment to notice that the last holder has hung up.
  constexpr double kMoment = 0.3;
  for (const Stopwatch waited; !try_to_take();) {
    if (waited.seconds() > seconds + kMoment) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(waited.seconds() > 1 ? 250 : 10));
  }
  return true;
}

void TableLock::renew() {
  constexpr int kPatienceSeconds = 60;
  if (is_held() || take(1)) return;
  log::info("waiting for another load of table '{}'", table_);
  if (take(kPatienceSeconds)) return;
  fail("table '{}' is being written by another run, which did not finish in {} s; {}", table_,
       kPatienceSeconds, remedy());
}

bool TableLock::is_held() const {
  return sleeper_ && !client_
                          .run(fmt::format("SELECT 1 FROM system.processes WHERE query_id = '{}' "
                                           "AND query LIKE '%{}%' AND NOT is_cancelled",
                                           query_id_, token_))
                          .empty();
}

std::string TableLock::remedy() const {
  return fmt::format("if its host is gone, run KILL QUERY WHERE query_id = '{}'", query_id_);
}

bool TableLock::try_to_take() {
  return sleeper_.emplace(client_, query_id_, token_).wait_for_start([&] { return is_held(); });
}

}  // namespace dimsmith::clickhouse
