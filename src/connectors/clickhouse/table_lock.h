#pragma once

#include <memory>
#include <string>

#include "connectors/clickhouse/client.h"

namespace dimsmith::clickhouse {

/// Keeps other lockers of a table on that server out, until this object or its process goes.
///
/// ClickHouse has no locks, but it runs one query of each id at a time, and cancels a reading query
/// whose client has hung up. So the lock is a query that sleeps.
class TableLock {
 public:
  /// Waits a while for another holder, then throws.
  TableLock(const Client& client, std::string table);

  /// Takes it again if a proxy or an operator has ended the query.
  void renew();

 private:
  bool is_held() const;
  bool try_to_take();

  const Client& client_;
  std::string table_;
  std::string query_id_;
  std::string token_;
  std::unique_ptr<http::Exchange> sleeper_;
};

}  // namespace dimsmith::clickhouse
