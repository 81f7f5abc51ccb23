#pragma once

#include <functional>
#include <map>
#include <string>

#include "engine/engine.h"

namespace dimsmith {

/// The rows of a SELECT that has not run yet. A load that needs only a few of them in full can ask
/// for just those, and for digests of the others.
class PendingRows {
 public:
  /// Makes a SELECT from a table of the rows, which is not stored.
  using Query = std::function<std::string(const Table& rows)>;

  /// One value that stands in for several of a source's columns. It is computed before the joins,
  /// which then have less to carry.
  struct Digest {
    std::vector<size_t> positions;  ///< It takes the place of the first; the others are not read.
    /// Makes it from those columns. It is NULL in a row that an outer join made up.
    std::function<std::string(const Strings& columns)> value;
  };

  virtual ~PendingRows() = default;

  virtual const Schema& schema() const = 0;
  /// Waits for the sources, and runs it.
  virtual Table all() = 0;

  /// Whether the two queries below may be made. Each runs the SELECT anew, so they may disagree.
  virtual bool is_cheap_in_parts() const = 0;
  /// For each column, the source from which it is carried as it is, with no other use; or empty.
  virtual Strings carriers() const = 0;
  /// Each digest's columns must have one carrier.
  virtual Table digested(const std::vector<Digest>& digests, const Query& query,
                         const Schema& its_columns) = 0;
  /// For a query that keeps a few of the rows as they are.
  virtual Table few(const Query& query) = 0;
};

}  // namespace dimsmith
