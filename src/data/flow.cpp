#include "data/flow.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <limits>
#include <mutex>
#include <thread>

#include "base/time.h"

namespace dimsmith {
namespace {

class ReadAhead : public RowStream {
 public:
  ReadAhead(Schema schema, std::vector<StreamSupply> supplies, const ServerQuery* query = nullptr)
      : schema_(std::move(schema)),
        query_(query),
        supplies_(std::move(supplies)),
        running_(supplies_.size()) {}

  const Schema& schema() const override { return schema_; }
  const ServerQuery* server_query() const override { return query_; }
  void limit_batches(uint64_t rows) override { most_rows_ = std::min(most_rows_, rows); }

  std::optional<Batch> next() override {
    query_ = nullptr;
    while (threads_.size() < supplies_.size()) {
      threads_.emplace_back([this, i = threads_.size()](const std::stop_token& stop) {
        produce(supplies_[i], stop);
      });
    }
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return failure_ || !ready_.empty() || running_ == 0; });
    if (failure_) std::rethrow_exception(failure_);
    if (ready_.empty()) return std::nullopt;
    Batch batch = std::move(ready_.front());
    ready_.pop_front();
    bytes_ -= batch.native.size();
    changed_.notify_all();
    return batch;
  }

 private:
  void produce(const StreamSupply& supply, const std::stop_token& stop) {
    std::exception_ptr failure;
    try {
      while (const RowStreamPtr rows = stop.stop_requested() ? nullptr : supply()) {
        rows->limit_batches(most_rows_);
        for (std::optional<Batch> batch; !stop.stop_requested() && (batch = rows->next());)
          put(std::move(*batch), stop);
      }
    } catch (...) {
      failure = std::current_exception();
    }
    const std::lock_guard lock(mutex_);
    if (!failure_) failure_ = failure;
    --running_;
    changed_.notify_all();
  }

  void put(Batch batch, const std::stop_token& stop) {
    constexpr size_t kBytesAhead = size_t{24} << 20U;
    std::unique_lock lock(mutex_);
    changed_.wait(lock, stop, [&] { return bytes_ < kBytesAhead; });
    bytes_ += batch.native.size();
    ready_.push_back(std::move(batch));
    changed_.notify_all();
  }

  Schema schema_;
  const ServerQuery* query_;  ///< Of the one stream, until that is read.
  std::vector<StreamSupply> supplies_;
  uint64_t most_rows_ = std::numeric_limits<uint64_t>::max();
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Batch> ready_;
  size_t bytes_ = 0;
  size_t running_;
  std::exception_ptr failure_;
  std::vector<std::jthread> threads_;  ///< Last, so that they stop before the rest goes.
};

class Throttled : public RowStream {
 public:
  Throttled(RowStreamPtr rows, double rows_per_second, double bytes_per_second)
      : rows_(std::move(rows)),
        rows_per_second_(rows_per_second),
        bytes_per_second_(bytes_per_second) {
    // About ten batches in a second, so that the source sees no bursts.
    constexpr double kUsualRowBytes = 200;
    rows_->limit_batches(
        1 +
        static_cast<uint64_t>(std::max(rows_per_second, bytes_per_second / kUsualRowBytes) / 10));
  }

  const Schema& schema() const override { return rows_->schema(); }
  void limit_batches(uint64_t rows) override { rows_->limit_batches(rows); }
  const ServerQuery* server_query() const override { return rows_->server_query(); }

  std::optional<Batch> next() override {
    std::optional<Batch> batch = rows_->next();
    if (!batch) return batch;
    const auto seconds_for = [](uint64_t count, double rate) {
      return rate > 0 ? static_cast<double>(count) / rate : 0;
    };
    // Time that was lost elsewhere is made up for at most a second.
    due_ = std::max(due_, clock_.seconds() - 1) +
           std::max(seconds_for(batch->rows, rows_per_second_),
                    seconds_for(batch->native.size(), bytes_per_second_));
    std::this_thread::sleep_for(std::chrono::duration<double>(due_ - clock_.seconds()));
    return batch;
  }

 private:
  RowStreamPtr rows_;
  double rows_per_second_;
  double bytes_per_second_;
  Stopwatch clock_;
  double due_ = 0;
};

}  // namespace

RowStreamPtr read_ahead(Schema schema, std::vector<StreamSupply> supplies) {
  return std::make_unique<ReadAhead>(std::move(schema), std::move(supplies));
}

RowStreamPtr read_ahead(RowStreamPtr rows) {
  Schema schema = rows->schema();
  const ServerQuery* query = rows->server_query();
  const StreamSupply supply = [once = std::make_shared<RowStreamPtr>(std::move(rows))] {
    return std::move(*once);
  };
  return std::make_unique<ReadAhead>(std::move(schema), std::vector{supply}, query);
}

RowStreamPtr throttled(RowStreamPtr rows, double rows_per_second, double bytes_per_second) {
  if (rows_per_second <= 0 && bytes_per_second <= 0) return rows;
  return std::make_unique<Throttled>(std::move(rows), rows_per_second, bytes_per_second);
}

}  // namespace dimsmith
