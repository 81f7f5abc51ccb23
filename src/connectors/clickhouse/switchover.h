#pragma once

#include <string>
#include <vector>

#include "connectors/clickhouse/table_draft.h"

namespace dimsmith::clickhouse {

/// A twin that counts in place of a companion table, or of its owner's partition there.
struct Successor {
  std::string twin;
  std::string table;
  std::string owner;
  bool is_share = false;
};

/// Those in the database, whose commits have happened but are not finished.
std::vector<Successor> successors_beside(const ServerTable& table);

/// Puts the drafts of a table and of its companions in place, all or none, with no transaction.
///
/// Each companion's twin is first marked with the UUID of the owner's twin, and counts from the
/// moment that the owner has that UUID. So the owner's EXCHANGE is the one commit point, and any
/// later run can do the rest.
///
/// Every statement that could change what counts names a twin, and runs under one query id. So a
/// dead run's last statement either ends before the next run's first, or finds its twin gone.
class Switchover {
 public:
  explicit Switchover(const ServerTable& owner) : owner_(owner) {}

  /// Before the commit point. `owner` is aside, and so are the companions.
  void mark(const TableDraft& owner, const std::vector<const TableDraft*>& companions) const;
  /// The commit point: of the owner, or of a share that changes alone.
  void put_in_place(const TableDraft& draft) const;

  enum class Whose { Own, Anyones };
  /// Finishes what was committed, and drops all twins and heaps. Anyone's need the owner's lock.
  void settle(Whose whose) const;

 private:
  void run_alone(const std::string& sql) const;
  void put_in_place(const std::string& twin, const std::string& table, bool is_share) const;
  void drop(const Strings& helpers) const;

  const ServerTable& owner_;
};

}  // namespace dimsmith::clickhouse
