#pragma once

#include <string>

#include "connectors/database.h"
#include "transform/kept_copy.h"

namespace dimsmith {

/// Has a database hash a table's rows, to find where a kept copy differs from it without fetching
/// them. The database must be in a snapshot.
class TableDigest {
 public:
  /// `table` is quoted, and `condition` may be empty. `hashed` are the columns that count.
  /// `key_is_indexed` says that ranges of the key's first column are cheap to read.
  TableDigest(Database& database, std::string table, std::string condition, Schema key,
              const Schema& hashed, bool key_is_indexed, Zone zone);

  /// The key, then the hash, then the rest of `columns`. describe() takes rows that begin so.
  Schema with_hash(const Schema& columns) const;
  /// A subquery with those columns, for the rows that also meet `also`.
  std::string from(const Schema& columns, const std::string& also) const;
  KeptRow describe(RowCursor& row) const;

  struct Difference {
    bool any = false;
    bool is_too_large = false;  ///< Read the whole table instead.
    std::string missing;        ///< A condition for at least the rows that the copy lacks, if any.
  };
  /// Drops the copy's rows that the table does not have. `expect_any` only saves time.
  Difference reconcile(KeptCopy& copy, bool expect_any);
  /// Whether the copy now has the rows that reconcile() counted in the table.
  bool matches(KeptCopy& copy) const;

 private:
  class Buckets;
  struct Sum {
    uint64_t rows = 0;
    uint64_t hashes = 0;

    bool operator==(const Sum&) const = default;
  };

  std::string rows_where(const std::string& also) const;
  std::vector<Sum> sums_of_table(const Buckets& buckets) const;
  static std::vector<Sum> sums_of_copy(KeptCopy& copy, const Buckets& buckets);
  Difference compare_keys(KeptCopy& copy, const Buckets& buckets,
                          const std::vector<bool>& differs) const;
  std::string spelled(uint64_t place) const;

  Database& database_;
  std::string table_;
  std::string condition_;
  Schema key_;
  std::string hash_;
  Zone zone_;
  /// Then a row's place is its key's first column, and otherwise its hash.
  bool is_ranged_;
  std::string place_;
  uint64_t place_bias_;  ///< Makes signed numbers sort as unsigned ones.
  Sum total_;
};

}  // namespace dimsmith
