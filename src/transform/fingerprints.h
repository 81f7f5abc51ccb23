#pragma once

#include <optional>
#include <string>

#include "transform/incoming.h"

/// Finding the few keys of a snapshot that may have changed. A fingerprint is a key and a hash of
/// its compared values. Fingerprints only narrow the search: what changes is then decided from rows
/// freshly read from the target.
namespace dimsmith {

Table fingerprints_of(Engine& engine, const Layout& layout, const Incoming& incoming);

/// The fingerprints of a table's open versions, and the checksum of those rows.
struct Baseline {
  Table fingerprints;
  Checksum checksum;
  bool from_cache = false;
};

/// The keys whose fingerprints differ or repeat. Those that only the baseline has are left out
/// unless `with_missing`.
Table touched_keys(Engine& engine, const Layout& layout, const Table& incoming,
                   const Table& baseline, bool with_missing);

/// Keeps a baseline between loads, in the project's state folder.
class BaselineCache {
 public:
  BaselineCache(const fs::path& state_folder, const DimensionTable& table);

  /// From the cache if the table's checksum is still the same, or else from the table.
  Baseline load(Engine& engine, const Layout& layout) const;
  /// A failure only costs the next load time, so it is logged, not thrown.
  void save(Engine& engine, const Layout& layout, const Baseline& baseline) const;
  void remove() const;

 private:
  std::optional<Table> read(Engine& engine, const Layout& layout, const Checksum& checksum) const;
  std::string seal(Engine& engine, const Layout& layout, const Baseline& baseline) const;

  const DimensionTable& table_;
  fs::path rows_file_;
  fs::path seal_file_;
};

/// The checksum of the open versions among the rows that `filter` picks.
Checksum open_checksum(Target& target, const Layout& layout, Filter filter = {});

}  // namespace dimsmith
