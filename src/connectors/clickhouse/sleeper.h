#pragma once

#include <functional>
#include <memory>
#include <string>

#include "connectors/clickhouse/client.h"

namespace dimsmith::clickhouse {

/// A query that sleeps under an id until this object or its process goes.
///
/// A server runs one query of each id at a time, and cancels a reading query whose client has hung
/// up. Its reports of progress show the server when a host has vanished without hanging up.
class Sleeper {
 public:
  /// Sends the query, with `token` in its text.
  Sleeper(const Client& client, const std::string& query_id, std::string_view token = {});

  /// Waits until `is_running` says so, or gives false if another query has the id.
  bool wait_for_start(const std::function<bool()>& is_running);
  /// Whether it has ended within that time.
  bool wait_for_end(int milliseconds) { return query_->wait_for_answer(milliseconds); }

 private:
  const Client& client_;
  std::unique_ptr<http::Exchange> query_;
};

}  // namespace dimsmith::clickhouse
