#pragma once

#include <functional>
#include <string>

#include "connectors/clickhouse/server_table.h"

namespace dimsmith::clickhouse {

/// Gets rows from a helper table into their table exactly once, with no transaction.
///
/// Renaming the helper to `dimsmith_sent_TABLE_SENDER_DIGEST_ROWS_BEFORE` commits an append. From
/// then on its rows leave it as they reach the table, and any run finishes that. The empty helper
/// is the receipt. One that carries bookmarks in its comment goes once those are stored.
class Appends {
 public:
  Appends(const ServerTable& table, const std::string& sender);

  /// Finishes those that were cut off.
  void finish_earlier() const;
  /// Tells sets of rows apart, in whatever order.
  std::string digest_of(const std::string& helper, const Schema& columns) const;
  bool has_receipt(const std::string& digest) const;
  /// `helper` is a twin if the table takes parts, and otherwise a heap.
  void commit(const std::string& helper, const std::string& digest, uint64_t rows) const;
  void commit_with(const std::string& bookmarks, const std::string& helper, uint64_t rows) const;
  void drop_receipts() const;

 private:
  /// Gives the helper's new name, which starts with `mark`.
  std::string send(const std::string& helper, const std::string& mark, uint64_t rows) const;
  std::string finish(const std::string& sent) const;
  void deliver(const std::string& sent, bool may_have_begun) const;
  void insert_rest(const std::string& sent, uint64_t rows_before, bool may_have_begun) const;

  const ServerTable& table_;
  std::string sender_;
};

}  // namespace dimsmith::clickhouse
