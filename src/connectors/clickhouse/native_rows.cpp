#include "connectors/clickhouse/native_rows.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "connectors/clickhouse/column_layout.h"
#include "data/native.h"

namespace dimsmith::clickhouse {
namespace {

/// Gives a file's bytes as an Answer gives its own.
class FilePieces {
 public:
  explicit FilePieces(File file) : file_(std::move(file)) {}

  std::string_view next() {
    piece_ = file_.read_at(offset_, size_t{256} << 10U);
    offset_ += piece_.size();
    return piece_;
  }
  [[noreturn]] void fail_as_garbled() const { fail("{} is damaged", file_.path().string()); }

 private:
  File file_;
  uint64_t offset_ = 0;
  std::string piece_;
};

template <typename Pieces>
class NativeRows : public RowStream, private ArrivingBytes {
 public:
  NativeRows(Pieces pieces, Schema columns)
      : pieces_(std::move(pieces)), schema_(std::move(columns)) {}

  const Schema& schema() const override { return schema_; }
  void limit_batches(uint64_t rows) override {
    most_rows_ = std::clamp<uint64_t>(rows, 1, most_rows_);
  }

  std::optional<Batch> next() override {
    while (rows_left_ == 0) {
      if (!walk_block()) return std::nullopt;
      if (rows_left_ > 0 && rows_left_ <= most_rows_) return whole_block();
    }
    Batch batch{.rows = std::min(rows_left_, most_rows_)};
    rows_left_ -= batch.rows;
    native::append_length(sent_.size(), batch.native);
    native::append_length(batch.rows, batch.native);
    for (SentColumn& column : sent_) {
      batch.native += column.heading;
      column.layout.copy_next(*this, batch.rows, batch.native);
    }
    return batch;
  }

 private:
  struct SentColumn {
    std::string heading;  ///< Its name and type, as a block has them.
    ColumnLayout layout;
  };

  bool has_more() {
    if (at == bytes.size()) bytes += pieces_.next();
    return at < bytes.size();
  }

  void receive_more() override {
    const std::string_view piece = pieces_.next();
    if (piece.empty()) pieces_.fail_as_garbled();
    bytes += piece;
  }

  std::string_view take_text() {
    constexpr uint64_t kLongest = uint64_t{16} << 20U;
    const uint64_t length = take_length();
    if (length > kLongest) pieces_.fail_as_garbled();
    const size_t start = skip(length);
    return std::string_view(bytes).substr(start, length);
  }

  uint64_t take_row_count() {
    if (take_length() != schema_.size()) pieces_.fail_as_garbled();
    return take_length();
  }

  SentColumn& take_heading(size_t column) {
    const size_t start = at;
    take_text();
    const std::string_view type = take_text();
    const std::string_view heading = std::string_view(bytes).substr(start, at - start);
    if (column == sent_.size()) {
      std::optional<ColumnLayout> layout = ColumnLayout::of(type);
      if (!layout)
        fail("column '{}' came as {}, which cannot be read", schema_[column].name,
             show_value(type));
      sent_.push_back({std::string(heading), std::move(*layout)});
    }
    if (heading != sent_[column].heading) pieces_.fail_as_garbled();
    return sent_[column];
  }

  bool walk_block() {
    bytes.erase(0, std::exchange(block_size_, 0));
    at = 0;
    if (!has_more()) return false;
    rows_left_ = take_row_count();
    for (size_t i = 0; i < schema_.size(); ++i) take_heading(i).layout.locate(*this, rows_left_);
    block_size_ = at;
    // An error's text may have passed for the last values, so what follows must be sound too.
    if (has_more()) {
      take_row_count();
      take_heading(0);
    }
    return true;
  }

  Batch whole_block() {
    std::string rest;
    rest.reserve(bytes.size() + bytes.size() / 4);
    rest.append(bytes, block_size_);
    bytes.resize(std::exchange(block_size_, 0));
    return {std::exchange(rows_left_, 0), std::exchange(bytes, std::move(rest))};
  }

  Pieces pieces_;
  Schema schema_;
  std::vector<SentColumn> sent_;
  uint64_t most_rows_ = UINT64_MAX;
  size_t block_size_ = 0;   ///< Of the block that `bytes` starts with.
  uint64_t rows_left_ = 0;  ///< Of that block, which have not been given out.
};

class WholeBytes : public ArrivingBytes {
  void receive_more() override { fail("a batch of rows is cut short"); }
};

}  // namespace

std::optional<Batch> next_with_names(RowStream& rows) {
  std::optional<Batch> batch = rows.next();
  if (!batch) return batch;
  WholeBytes blocks;
  blocks.bytes = std::exchange(batch->native, {});
  std::string& named = batch->native;
  named.reserve(blocks.bytes.size() + 4096);
  while (blocks.at < blocks.bytes.size()) {
    native::append_length(blocks.take_length(), named);
    const uint64_t count = blocks.take_length();
    native::append_length(count, named);
    for (const Column& column : rows.schema()) {
      blocks.skip(blocks.take_length());
      const size_t start = blocks.at;
      const uint64_t length = blocks.take_length();
      const std::string type = blocks.bytes.substr(blocks.skip(length), length);
      std::optional<ColumnLayout> layout = ColumnLayout::of(type);
      if (!layout) fail("column '{}' came as {}, which cannot be sent", column.name, type);
      layout->locate(blocks, count);
      native::append_length(column.name.size(), named);
      named.append(column.name).append(blocks.bytes, start, blocks.at - start);
    }
  }
  return batch;
}

RowStreamPtr native_rows(Answer answer, Schema columns) {
  return std::make_unique<NativeRows<Answer>>(std::move(answer), std::move(columns));
}

RowStreamPtr native_rows(File file, Schema columns) {
  return std::make_unique<NativeRows<FilePieces>>(FilePieces(std::move(file)), std::move(columns));
}

}  // namespace dimsmith::clickhouse
