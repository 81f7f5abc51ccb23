#pragma once

#include <string>
#include <vector>

#include "transform/incoming.h"
#include "transform/pending_rows.h"
#include "transform/row_sql.h"

/// Finding the few keys of a snapshot that may have changed. A fingerprint is a key and a hash of
/// its compared values. Fingerprints only narrow the search: what changes is then decided from rows
/// freshly read from the target.
namespace dimsmith {

/// The columns that one source carries into the result are hashed as a group, and a row's hash
/// covers the groups' hashes. So a group can be hashed before the joins or after them alike.
class Fingerprinter {
 public:
  /// `carriers` is PendingRows::carriers(), or empty for no groups.
  Fingerprinter(const Layout& layout, const Strings& carriers);

  const Layout& layout() const { return layout_; }
  Schema schema() const;
  /// Differs between any two that could hash one row differently.
  std::string recipe() const;

  /// Each gives a SELECT of fingerprints.
  std::string of(const Incoming& incoming) const;
  std::string of(const StoredRows& open_versions) const;
  /// Those of all rows, without ever putting a whole row together.
  Table of(PendingRows& rows) const;

 private:
  using Group = std::vector<Field>;

  /// `soundness` is 1 for a row that needs no attention beyond its values.
  std::string select(const std::string& rows, const std::string& soundness,
                     const Strings& group_hashes) const;
  Strings group_hashes() const;

  const Layout& layout_;
  std::vector<Group> groups_;
  Strings ungrouped_;  ///< The aliases of the other compared fields.
};

/// The keys whose fingerprints differ or repeat. Those that only the baseline has are left out
/// unless `with_missing`.
Table touched_keys(Engine& engine, const Fingerprinter& prints, const Table& incoming,
                   const Table& baseline, bool with_missing);

/// Whether `touched` has just the fingerprints that `all` has for the `keys` that a SELECT gives.
bool agree(Engine& engine, const Fingerprinter& prints, const Table& all, const std::string& keys,
           const Incoming& touched);

}  // namespace dimsmith
