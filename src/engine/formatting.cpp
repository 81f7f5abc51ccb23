#include "engine/formatting.h"

#include <array>
#include <atomic>
#include <future>

#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "engine/sql.h"

namespace dimsmith {
namespace {

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) fail("cannot make a pipe");
    read_end.emplace(fmt::format("/proc/self/fd/{}", ends[0]), O_RDONLY);
    write_end.emplace(fmt::format("/proc/self/fd/{}", ends[1]), O_WRONLY);
    for (const int end : ends) close(end);
    constexpr int kCapacity = 1 << 20;
    fcntl(write_end->fd(), F_SETPIPE_SZ, kCapacity);
  }

  std::optional<File> read_end;
  std::optional<File> write_end;
};

/// Leaves what the session has set already.
void set_up_for_formatting(Engine& engine) {
  std::map<std::string, std::string> settings = {
      // One reader keeps the order.
      {"parallelize_output_from_storages", "0"},
      // Small row groups, encoded in turn, keep memory low.
      {"output_format_parquet_row_group_size_bytes", "16777216"},
      {"output_format_parquet_parallel_encoding", "0"},
      {"output_format_parquet_write_bloom_filter", "0"},
      {"date_time_64_output_format_cut_trailing_zeros_align_to_groups_of_thousands", "1"}};
  for (const TextRow& row : engine.texts("SELECT name FROM system.settings WHERE changed")) {
    settings.erase(row.at(0).value_or(""));
  }
  engine.set(settings);
}

}  // namespace

std::string first_rows_of(const std::string& select, std::optional<uint64_t> rows) {
  return rows ? fmt::format("SELECT * FROM {} LIMIT {}", sql::subquery(select), *rows) : select;
}

uint64_t format_rows(const std::shared_ptr<Engine>& engine, RowStream& rows,
                     const std::string& format, std::optional<uint64_t> max_rows,
                     const OutputSink& sink) {
  set_up_for_formatting(*engine);
  Pipe pipe;
  const Statement select{
      .text = first_rows_of(
          fmt::format("SELECT * FROM {}", engine->read_file(pipe.read_end->plain_path(), "Native",
                                                            sql::structure(rows.schema()))),
          max_rows),
      .is_query = true};
  std::exception_ptr sink_failure;
  std::atomic<bool> stopped = false;
  // The engine is never left hanging, since the rows that are on their way to it would wait for
  // ever.
  const auto pass_on = [&](std::string_view piece) {
    try {
      if (!stopped) sink(piece);
    } catch (const Error&) {
      sink_failure = std::current_exception();
      stopped = true;
    }
    return true;
  };
  std::future<void> printed = std::async(std::launch::async, [&] {
    const File closed_at_end = std::move(*pipe.read_end);
    stream_statement(engine, select, format, pass_on);
  });

  uint64_t count = 0;
  {
    File to_engine = std::move(*pipe.write_end);
    while (!stopped && count < max_rows.value_or(UINT64_MAX)) {
      const std::optional<Batch> batch = rows.next();
      if (!batch) break;
      count += batch->rows;
      try {
        to_engine.write(batch->native);
      } catch (const Error&) {
        printed.get();
        throw;
      }
    }
  }
  printed.get();
  if (sink_failure) std::rethrow_exception(sink_failure);
  return std::min(count, max_rows.value_or(count));
}

}  // namespace dimsmith
