#pragma once

#include <functional>

#include "data/row_stream.h"

namespace dimsmith {

/// A stream whose next() is a function.
class FunctionStream : public RowStream {
 public:
  FunctionStream(Schema schema, std::function<std::optional<Batch>()> next,
                 const ServerQuery* query = nullptr)
      : schema_(std::move(schema)), next_(std::move(next)), query_(query) {}

  const Schema& schema() const override { return schema_; }
  std::optional<Batch> next() override { return next_(); }
  const ServerQuery* server_query() const override { return query_; }

 private:
  Schema schema_;
  std::function<std::optional<Batch>()> next_;
  const ServerQuery* query_;
};

/// The batches of `rows`, each shown to `watch` first. `rows` must outlive the result.
/// Rows that stay in their server are not shown.
inline FunctionStream watched(RowStream& rows, std::function<void(const Batch&)> watch) {
  return {rows.schema(),
          [&rows, watch = std::move(watch)] {
            std::optional<Batch> batch = rows.next();
            if (batch) watch(*batch);
            return batch;
          },
          rows.server_query()};
}

}  // namespace dimsmith
