#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <utility>

#include "data/row_stream.h"

namespace dimsmith {

/// A SELECT that one ClickHouse server can run by itself. Whoever writes to that server can put it
/// into a statement of their own, and no row has to travel.
struct ServerQuery {
  std::string server;  ///< From Connection::account().
  /// Gives the stream's columns, in their order and types. It names each table with its database.
  std::string select;
  std::map<std::string, std::string> settings;  ///< Those that it must run under.
};

/// The rows of such a query, which is not sent until one of them is asked for.
class ServerRows : public RowStream {
 public:
  ServerRows(ServerQuery query, Schema schema, std::function<RowStreamPtr()> open)
      : query_(std::move(query)), schema_(std::move(schema)), open_(std::move(open)) {}

  const Schema& schema() const override { return schema_; }
  const ServerQuery* server_query() const override { return &query_; }

  std::optional<Batch> next() override {
    if (!rows_) rows_ = open_();
    rows_->limit_batches(most_rows_);
    return rows_->next();
  }
  void limit_batches(uint64_t rows) override { most_rows_ = std::min(most_rows_, rows); }

 private:
  ServerQuery query_;
  Schema schema_;
  std::function<RowStreamPtr()> open_;
  RowStreamPtr rows_;
  uint64_t most_rows_ = UINT64_MAX;
};

}  // namespace dimsmith
