#include "data/shared_stream.h"

#include <deque>
#include <mutex>
#include <thread>

namespace dimsmith {
namespace {

class SharedStream : public RowStream {
 public:
  explicit SharedStream(RowStream& rows) : rows_(rows) {}

  const Schema& schema() const override { return rows_.schema(); }

  /// Reads ahead, to give the number of batches up to `most`.
  unsigned count_batches(unsigned most) {
    while (ahead_.size() < most) {
      std::optional<Batch> batch = rows_.next();
      if (!batch) break;
      ahead_.push_back(std::move(*batch));
    }
    return static_cast<unsigned>(ahead_.size());
  }

  std::optional<Batch> next() override {
    const std::lock_guard lock(mutex_);
    rethrow_failure();
    try {
      if (count_batches(1) == 0) return std::nullopt;
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
    Batch batch = std::move(ahead_.front());
    ahead_.pop_front();
    return batch;
  }

  void note_current_exception() {
    const std::lock_guard lock(mutex_);
    if (!failure_) failure_ = std::current_exception();
  }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  RowStream& rows_;
  std::mutex mutex_;
  std::deque<Batch> ahead_;
  std::exception_ptr failure_;
};

}  // namespace

void share_among_threads(RowStream& rows, unsigned threads,
                         const std::function<void(RowStream&, unsigned)>& consume) {
  SharedStream shared(rows);
  const auto run = [&](unsigned number) {
    try {
      consume(shared, number);
    } catch (...) {
      shared.note_current_exception();
    }
  };
  const unsigned count = shared.count_batches(threads);
  std::vector<std::jthread> helpers;
  for (unsigned number = 1; number < count; ++number) helpers.emplace_back(run, number);
  run(0);
  helpers.clear();
  shared.rethrow_failure();
}

}  // namespace dimsmith
