#pragma once

#include "base/meter.h"
#include "data/row_stream.h"

namespace dimsmith {

/// The same rows, counted by a Meter until they end. `rows` must outlive it, unless it is given.
class MeteredStream : public RowStream {
 public:
  MeteredStream(RowStream& rows, std::string label) : rows_(rows), meter_(std::move(label)) {}
  MeteredStream(RowStreamPtr rows, std::string label) : MeteredStream(*rows, std::move(label)) {
    owned_ = std::move(rows);
  }

  const Schema& schema() const override { return rows_.schema(); }
  void limit_batches(uint64_t rows) override { rows_.limit_batches(rows); }
  const ServerQuery* server_query() const override { return rows_.server_query(); }

  std::optional<Batch> next() override {
    std::optional<Batch> batch = rows_.next();
    if (!batch) meter_.reset();
    if (meter_) meter_->add(batch->rows);
    return batch;
  }

 private:
  RowStream& rows_;
  RowStreamPtr owned_;
  std::optional<Meter> meter_;
};

}  // namespace dimsmith
