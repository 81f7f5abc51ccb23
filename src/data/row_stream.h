#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "data/schema.h"

namespace dimsmith {

struct ServerQuery;

/// Some rows, as whole blocks of ClickHouse's Native format.
struct Batch {
  uint64_t rows = 0;
  std::string native;
};

/// A schema, then batches. For one thread at a time.
class RowStream {
 public:
  virtual ~RowStream() = default;

  virtual const Schema& schema() const = 0;

  /// Gives nothing only once the producer has confirmed that every row arrived. Any failure
  /// throws, after which the stream may only be destroyed. At the end it keeps giving nothing.
  virtual std::optional<Batch> next() = 0;

  /// Asks for batches of no more than so many rows. A stream that cannot do that ignores it.
  virtual void limit_batches(uint64_t /*rows*/) {}

  /// What would give these rows inside their server, if anything. Use either that or next().
  virtual const ServerQuery* server_query() const { return nullptr; }
};

using RowStreamPtr = std::unique_ptr<RowStream>;

/// A row's values as text. NULL is nothing.
using TextRow = std::vector<std::optional<std::string>>;

}  // namespace dimsmith
