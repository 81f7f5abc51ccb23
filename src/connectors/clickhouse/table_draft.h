#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "connectors/clickhouse/server_table.h"

namespace dimsmith::clickhouse {

/// What a table will be after a commit, built in a twin while the table stays as it is.
///
/// The twin gets hard links to the table's parts. A row that changes is inserted anew, and its old
/// copy is hidden by a lightweight DELETE. A partition is copied only if it is small, or if too
/// much of it would be hidden.
class TableDraft {
 public:
  /// `table` has been looked at. With a `share`, only the partition of that value is drafted.
  TableDraft(ServerTable table, std::optional<std::string> share);

  void apply(const TableChange& change);
  /// Makes a twin even if nothing changes.
  void set_aside();
  /// Throws if someone else has written to the table, or dropped rows, since the draft began.
  void require_undisturbed() const;

  const ServerTable& table() const { return table_; }
  /// Where its rows are: the twin, or the table as long as nothing has changed.
  const ServerTable& now() const { return twin_ ? *twin_ : table_; }
  bool is_aside() const { return twin_.has_value(); }
  bool is_share() const { return share_.has_value(); }

 private:
  struct Stamp {
    std::string definition;
    uint64_t last_write = 0;
    uint64_t open_mutations = 0;
    uint64_t detached_parts = 0;
    uint64_t seen_rows = 0;  ///< With those that a DELETE hides, as in the next.
    uint64_t stored_rows = 0;
    /// What dropping rows lowers and a merge does not: their number, or under a TTL the
    /// partitions'.
    uint64_t extent = 0;
  };
  struct Partition {
    std::string id;
    uint64_t bytes = 0;
    uint64_t rows = 0;  ///< With the hidden ones.
    uint64_t hidden = 0;
    uint64_t touched = 0;
  };
  /// Rows in a helper table, whose name has its database.
  struct Heap {
    std::string name;
    Schema columns;
  };

  Stamp stamp() const;
  std::vector<Partition> partitions();
  std::vector<Partition> survey(const std::string& touched);
  void evolve(const Evolution& evolution);
  void replace_rows(const TableChange& change);
  void require_found(const Heap& update, const std::string& condition) const;
  void insert_updated(const std::string& twin, const std::vector<Heap>& updates,
                      const std::string& condition) const;
  void insert(RowStream& rows) const;
  void link(const std::string& twin, const Strings& partitions) const;
  /// Links them, and hides the rows that meet the condition.
  void mask(const std::string& twin, const Strings& partitions, const std::string& condition) const;
  void copy(const std::string& twin, const Strings& partitions, const std::string& condition) const;
  void send(const std::string& table, RowStream& rows) const;
  Heap heap_of(RowStream& rows) const;
  Strings stored_values(const Heap& heap) const;
  std::string in_share(std::string_view partition_id) const;

  ServerTable table_;
  std::optional<std::string> share_;
  std::optional<ServerTable> twin_;
  Stamp stamp_;
  bool has_patches_ = false;  ///< A lightweight UPDATE's, which no link carries over.
};

/// `table`, as one that is yet to be made with that evolution.
ServerTable to_be_made(const ServerTable& neighbour, const TableName& table,
                       const Evolution& evolution);
/// The same with its columns as ServerTable takes them.
Evolution as_declared(Evolution evolution);
/// The statements that make the changes of such an evolution in place.
Strings alterations(const ServerTable& table, const std::string& name, const Evolution& evolution);

}  // namespace dimsmith::clickhouse
