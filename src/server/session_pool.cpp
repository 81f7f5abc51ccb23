#include "server/session_pool.h"

#include <fmt/core.h>

#include "engine/embedded_engine.h"

namespace dimsmith {
namespace {

const Strings kServeSettings = {
    // One block at a time, and in the snapshot's order.
    "max_threads = 1",
    "input_format_parallel_parsing = 0",
    "output_format_parallel_formatting = 0",
    "output_format_parquet_row_group_size = 65536",
    // An answer has all rows and whole values.
    "output_format_pretty_max_rows = 1000000000000",
    "output_format_pretty_max_value_width = 1000000000000",
    "output_format_pretty_squash_consecutive_ms = 0",
    "output_format_csv_serialize_tuple_into_separate_columns = 0",
    // Keys are taken as they were sent.
    "input_format_csv_trim_whitespaces = 0",
    "input_format_csv_detect_header = 0",
    "input_format_tsv_detect_header = 0",
    "input_format_with_names_use_header = 0",
    "input_format_skip_unknown_fields = 0",
    "input_format_null_as_default = 0",
};

}  // namespace

SessionPool::SessionPool(size_t sessions, uint64_t most_memory) : most_memory_(most_memory) {
  while (free_.size() < sessions)
    free_.push_back({open_embedded_engine(fs::temp_directory_path())});
}

std::shared_ptr<Engine> SessionPool::borrow() {
  std::unique_lock lock(mutex_);
  freed_.wait(lock, [&] { return !free_.empty(); });
  const auto session = std::make_shared<Session>(std::move(free_.back()));
  free_.pop_back();
  lock.unlock();
  std::shared_ptr<Engine> engine(session->engine.get(), [this, session](Engine* /*same*/) {
    const std::lock_guard returning(mutex_);
    free_.push_back(std::move(*session));
    freed_.notify_one();
  });
  if (!session->set_up) {
    engine->execute(
        fmt::format("SET {}, max_memory_usage = {}", join(kServeSettings), most_memory_));
    session->set_up = true;
  }
  return engine;
}

}  // namespace dimsmith
