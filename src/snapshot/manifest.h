#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "base/time.h"
#include "data/schema.h"

namespace dimsmith {

/// All rows of a dictionary, in a file of ClickHouse's Native format that never changes.
struct Snapshot {
  std::string file;     ///< Its name, which is never used again.
  std::string content;  ///< Equal for equal rows, in whatever order.
  Schema schema;
  uint64_t rows = 0;
  uint64_t bytes = 0;
  Micros time = 0;         ///< When it was written.
  size_t key_columns = 1;  ///< The first of `schema`.
  /// Whether a range's first and last point follow the key, which then has a row for each range.
  bool ranged = false;

  bool operator==(const Snapshot&) const = default;
};

/// A definition of a dictionary, and the snapshot that its configs fetch.
struct Edition {
  std::string definition;  ///< JSON, which only src/dictionary reads.
  Snapshot snapshot;
  std::string rows_digest;        ///< Equal for editions made of the same rows, in whatever types.
  std::set<std::string> used_by;  ///< Servers that may have this definition.
  std::set<std::string> confirmed_by;  ///< Those that were seen to load this very snapshot.

  bool operator==(const Edition&) const = default;
};

/// What is published of one dictionary.
struct Manifest {
  std::map<std::string, Edition> editions;  ///< By their definitions' ids.
  std::string current;                      ///< The id for readers that name none.
  int64_t load = 0;  ///< The dimension's newest record when `current` was read from it.

  /// Null if there is none. An empty `id` stands for `current`.
  const Edition* find(const std::string& id = {}) const;
  /// Of a definition that the server has, a confirmed one if there is one; empty if it has none.
  std::string id_used_by(const std::string& server) const;

  std::string to_json() const;
  static Manifest from_json(const std::string& text);

  bool operator==(const Manifest&) const = default;
};

}  // namespace dimsmith
