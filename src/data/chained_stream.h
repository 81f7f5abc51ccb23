#pragma once

#include <functional>
#include <utility>

#include "data/row_stream.h"

namespace dimsmith {

/// The rows of one stream after another.
class ChainedStream : public RowStream {
 public:
  /// Gives the next stream, once the last one is destroyed, or null at the end.
  using NextPart = std::function<RowStreamPtr()>;

  /// Without `next_part` it has no rows.
  explicit ChainedStream(Schema schema, NextPart next_part = {})
      : schema_(std::move(schema)), next_part_(std::move(next_part)) {}

  const Schema& schema() const override { return schema_; }

  std::optional<Batch> next() override {
    while (next_part_) {
      if (!part_) part_ = next_part_();
      if (!part_) break;
      if (std::optional<Batch> batch = part_->next()) return batch;
      part_.reset();
    }
    next_part_ = {};
    return std::nullopt;
  }

 private:
  Schema schema_;
  NextPart next_part_;
  RowStreamPtr part_;
};

}  // namespace dimsmith
