#pragma once

#include <optional>
#include <string>

#include "connectors/clickhouse/sleeper.h"

namespace dimsmith::clickhouse {

/// Keeps other lockers of a table on that server out, until this object or its process goes.
///
/// ClickHouse has no locks, so the lock is the id of a query that sleeps.
class TableLock {
 public:
  /// It is not held yet.
  TableLock(const Client& client, std::string table);

  /// Waits up to that long for another holder, and says whether it has the lock.
  bool take(double seconds);
  /// Takes it unless it is held. Waits a while for another holder, then throws.
  void renew();
  /// A proxy or an operator may have ended the query.
  bool is_held() const;
  /// What frees it from a holder that can no longer hang up.
  std::string remedy() const;

 private:
  bool try_to_take();

  const Client& client_;
  std::string table_;
  std::string query_id_;
  std::string token_;
  std::optional<Sleeper> sleeper_;
};

}  // namespace dimsmith::clickhouse
