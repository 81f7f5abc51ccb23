#pragma once

#include <optional>

#include "transform/fingerprints.h"

namespace dimsmith {

/// The fingerprints of a table's open versions, and the checksum of those rows.
struct Baseline {
  Table fingerprints;
  Checksum checksum;
  bool from_cache = false;
};

/// Works them out from the table's rows.
Table open_fingerprints(Engine& engine, Target& target, const Fingerprinter& prints);

/// Keeps a baseline between loads, in the project's state folder.
class BaselineCache {
 public:
  BaselineCache(const fs::path& state_folder, const DimensionTable& table);

  /// From the cache if the table's checksum is still the same, or else from the table.
  Baseline load(Engine& engine, const Fingerprinter& prints) const;
  /// Saving takes two steps, since the checksum is known last. The first gives the `description`.
  std::string write_aside(Engine& engine, const Fingerprinter& prints,
                          const Table& fingerprints) const;
  void switch_to(const std::string& description, const Checksum& checksum) const;
  void remove() const;

 private:
  std::optional<Table> read(Engine& engine, const Fingerprinter& prints,
                            const Checksum& checksum) const;
  std::string describe(Engine& engine, const Fingerprinter& prints,
                       const Table& fingerprints) const;

  const DimensionTable& table_;
  fs::path rows_file_;
  fs::path aside_file_;
  fs::path seal_file_;
};

/// The checksum of the open versions among the rows that `filter` picks.
Checksum open_checksum(Target& target, const Layout& layout, Filter filter = {});

}  // namespace dimsmith
