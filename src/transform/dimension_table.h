#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "connectors/registry.h"
#include "transform/load_log.h"

namespace dimsmith {

/// A first version starts here, and an open one ends here, in tables that we make.
constexpr Micros kFirstStart = midnight(1900, 1, 1);
constexpr Micros kOpenEnd = midnight(2200, 1, 1) - kSecond;
/// In any table, an end that is NULL or reads this or later is open.
constexpr Micros kOpenFrom = midnight(2199, 1, 1);

/// A dimension's table as it is now, with its newest record.
class DimensionTable {
 public:
  /// With Access::Write it holds the table's lock for as long as it lives.
  DimensionTable(const Dimension& dimension, const Connection& connection, Access access);

  const Dimension& rules() const { return rules_; }
  Target& target() const { return *target_; }
  LoadLog& log() { return log_; }
  /// A table that we made is in UTC. An adopted one, or one made with values="convert", is in its
  /// connection's zone.
  const TableName& name() const { return name_; }
  /// Tells this table from any other, on any server.
  const std::string& identity() const { return identity_; }

  /// An end that reads this or later is open.
  Micros open_from() const;

  bool exists() const { return columns_.has_value(); }
  const StoredColumns& columns() const { return columns_.value(); }
  /// Null if there is none. A column that takes any type has the one that was last stored in it.
  const StoredColumn* column(std::string_view name) const;

  /// Whether the table exists and has a record. Without one, state() is that of a new table or of
  /// one that is about to be adopted.
  bool is_recorded() const { return recorded_; }
  const TableState& state() const { return newest_.state; }
  const LoadRecord& newest_record() const { return newest_; }
  int64_t next_record_number() const { return newest_.number + 1; }

  /// Commits changes that need no check afterwards, with their record. `last_moment` runs just
  /// before the step that decides between all and nothing.
  void commit(ChangeSet changes, const LoadRecord& record,
              const std::function<void()>& last_moment);

 private:
  const Dimension& rules_;
  std::unique_ptr<Target> target_;
  TableName name_;
  std::string identity_;
  std::optional<StoredColumns> columns_;
  LoadLog log_;
  LoadRecord newest_;
  bool recorded_ = false;
};

}  // namespace dimsmith
