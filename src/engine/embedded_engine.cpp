#include "engine/embedded_engine.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <thread>

#include <fcntl.h>

#include "base/error.h"
#include "base/log.h"
#include "engine/chdb.h"
#include "engine/settings.h"
#include "engine/sql.h"

namespace dimsmith {
namespace {

const Strings kSessionSettings = {
    "--schema_inference_use_cache_for_file=0",
    // Staging in files that are read without mmap keeps memory flat.
    "--storage_file_read_method=pread",
    "--engine_file_truncate_on_insert=1",
    "--min_insert_block_size_rows=0",
    "--min_insert_block_size_bytes=0",
};

/// What one statement may allocate; 0 if the user has set no limit.
uint64_t statement_memory = 0;

uint64_t statement_room() { return statement_memory > 0 ? statement_memory : 2'000'000'000; }

Strings memory_settings() {
  const uint64_t room = statement_room();
  // A hash table doubles when it grows, and a statement may have several.
  Strings settings = {fmt::format("--max_bytes_before_external_join={}", room / 4),
                      fmt::format("--max_bytes_before_external_sort={}", room / 6),
                      fmt::format("--max_bytes_before_external_group_by={}", room / 6)};
  if (statement_memory == 0) return settings;
  constexpr uint64_t kPerThread = 250'000'000;
  const uint64_t threads =
      std::clamp<uint64_t>(room / kPerThread, 1, std::thread::hardware_concurrency());
  settings.insert(settings.end(), {fmt::format("--max_memory_usage={}", room),
                                   fmt::format("--max_threads={}", threads),
                                   "--max_block_size=16384", "--max_joined_block_size_rows=16384"});
  return settings;
}

/// What the sessions share. chDB allows one data path per process.
class Runtime {
 public:
  explicit Runtime(const fs::path& scratch_parent) : scratch_(scratch_parent) {
    // The machine's zone would change results, and some spellings of it stop chDB from starting.
    setenv("TZ", "UTC", 1);
    // chDB's allocator would otherwise sample stacks for a profile that nobody reads.
    setenv("JE_MALLOC_CONF", "prof:false", 0);
    // Without a file of ours chDB loads any config.xml that lies in the working folder.
    File(config_file(), O_WRONLY | O_CREAT).write("<clickhouse/>\n");
  }

  const ScratchFolder& scratch() const { return scratch_; }

  /// A new name in the scratch folder. The engine reads paths as glob patterns, so it gets none
  /// that a user chose.
  fs::path new_file() { return scratch_.plain_path() / fmt::format("t{}", next_file_++); }

  /// A message with each of those names replaced by the path that it stands for.
  std::string with_real_paths(std::string_view message) const {
    return replace_all(message, scratch_.plain_path().string(), scratch_.path().string());
  }

  Chdb::Connection** connect() {
    const std::lock_guard lock(mutex_);
    // The engine shuts down with its last connection, so one stays open.
    if (keep_alive_ == nullptr) keep_alive_ = new_connection();
    return new_connection();
  }

 private:
  fs::path config_file() const { return scratch_.path() / "config.xml"; }

  Chdb::Connection** new_connection() {
    Strings arguments = {"clickhouse", "--path=" + (scratch_.path() / "engine").string(),
                         "--config-file=" + config_file().string()};
    for (const auto& [name, value] : kSqlSettings)
      arguments.push_back(fmt::format("--{}={}", name, value));
    for (const Strings& settings : {kSessionSettings, memory_settings()})
      arguments.insert(arguments.end(), settings.begin(), settings.end());
    std::vector<char*> argv;
    for (std::string& argument : arguments) argv.push_back(argument.data());
    Chdb::Connection** connection = Chdb::api().connect(static_cast<int>(argv.size()), argv.data());
    if (connection == nullptr) {
      fail("cannot start the engine in {}; is the disk full?", scratch_.path().string());
    }
    return connection;
  }

  ScratchFolder scratch_;
  std::atomic<uint64_t> next_file_ = 0;
  std::mutex mutex_;
  Chdb::Connection** keep_alive_ = nullptr;
};

/// Never destroyed: threads may still be inside the engine when the process ends.
std::atomic<Runtime*> shared_runtime = nullptr;

Runtime& runtime() { return *shared_runtime; }

class Result {
 public:
  explicit Result(Chdb::Result* result) : result_(result, Chdb::api().destroy_query_result) {
    if (result == nullptr) fail("the engine gave no answer");
  }

  Chdb::Result* get() const { return result_.get(); }
  const char* error() const { return Chdb::api().result_error(get()); }

  const Result& checked() const {
    if (error() == nullptr) return *this;
    const bool hit_limit = statement_memory > 0 && contains(error(), "MEMORY_LIMIT_EXCEEDED");
    fail("{}{}",
         hit_limit ? "--memory-limit is too low for a step that cannot spill to disk: " : "",
         runtime().with_real_paths(sql::error_reason(error())));
  }

  std::string_view bytes() const {
    return {Chdb::api().result_buffer(get()), Chdb::api().result_length(get())};
  }

 private:
  std::unique_ptr<Chdb::Result, void (*)(Chdb::Result*)> result_;
};

class ChunkStream : public RowStream {
 public:
  ChunkStream(Chdb::Connection* connection, Result handle, Schema schema)
      : connection_(connection), handle_(std::move(handle)), schema_(std::move(schema)) {
    handle_.checked();
  }
  ChunkStream(const ChunkStream&) = delete;
  ChunkStream& operator=(const ChunkStream&) = delete;
  ~ChunkStream() override {
    if (!ended_) Chdb::api().stream_cancel_query(connection_, handle_.get());
  }

  const Schema& schema() const override { return schema_; }

  std::optional<Batch> next() override {
    if (ended_) return std::nullopt;
    const Result chunk(Chdb::api().stream_fetch_result(connection_, handle_.get()));
    // A failed chunk is empty too, so its error is looked at first.
    ended_ = chunk.checked().bytes().empty();
    if (ended_) return std::nullopt;
    return Batch{Chdb::api().result_rows_read(chunk.get()), std::string(chunk.bytes())};
  }

 private:
  Chdb::Connection* connection_;
  Result handle_;
  Schema schema_;
  bool ended_ = false;
};

std::string file_function(const fs::path& file, const std::string& format,
                          const std::string& structure = {}) {
  return fmt::format("file({}, {}{})", sql::text(file.string()), sql::text(format),
                     structure.empty() ? "" : ", " + sql::text(structure));
}

/// An empty table in `file`, which goes when the table does.
Table table_in(const fs::path& file, Schema schema) {
  std::string from = file_function(file, "Native", sql::structure(schema));
  const auto remove = [file](void*) {
    std::error_code ignored;
    fs::remove(file, ignored);
  };
  return {std::move(schema), 0, std::move(from), std::shared_ptr<void>(nullptr, remove)};
}

class EmbeddedEngine : public Engine {
 public:
  EmbeddedEngine() = default;
  EmbeddedEngine(const EmbeddedEngine&) = delete;
  EmbeddedEngine& operator=(const EmbeddedEngine&) = delete;
  ~EmbeddedEngine() override {
    if (connection_ != nullptr) Chdb::api().close_conn(connection_);
  }

  std::unique_ptr<Engine> new_session() const override {
    return std::make_unique<EmbeddedEngine>();
  }

  Table stage(RowStream& rows) const override {
    const fs::path path = runtime().new_file();
    Table table = table_in(path, rows.schema());
    File file(runtime().with_real_paths(path.string()), O_WRONLY | O_CREAT | O_EXCL);
    while (const std::optional<Batch> batch = rows.next()) {
      file.write(batch->native);
      table.rows += batch->rows;
    }
    return table;
  }

  fs::path scratch_parent() const override { return runtime().scratch().path() / "files"; }

  std::string run(const std::string& sql, const std::string& format) override {
    return std::string(query_whole(sql, format).checked().bytes());
  }

  RowStreamPtr stream(const std::string& select, Schema schema) override {
    constexpr std::string_view kFormat = "Native";
    log_statement(select);
    Result handle(Chdb::api().stream_query_n(connection(), select.data(), select.size(),
                                             kFormat.data(), kFormat.size()));
    return std::make_unique<ChunkStream>(connection(), std::move(handle), std::move(schema));
  }

  Table store(const std::string& select, Schema schema) override {
    const fs::path path = runtime().new_file();
    Table table = table_in(path, std::move(schema));
    table.rows = insert_into(table.from, select);
    return table;
  }

  Table materialize_by_key(const std::string& select, const std::string& key,
                           const std::function<std::string(const std::string&)>& work) override {
    // A share for each thread takes half the time, but cannot spill.
    if (statement_memory > 0) return Engine::materialize_by_key(select, key, work);
    try {
      const std::string shared = work(sql::subquery(select));
      Table table = table_in(runtime().new_file(), describe(shared));
      table.rows =
          insert_into(table.from, shared,
                      fmt::format(" SETTINGS enable_sharding_aggregator = 1, max_memory_usage = {}",
                                  statement_room()));
      return table;
    } catch (const Error& error) {
      log::debug("grouping again, with room to spill: {}", error.what());
      return Engine::materialize_by_key(select, key, work);
    }
  }

  uint64_t write_file(const std::string& select, const std::string& format,
                      const fs::path& file) override {
    const File created(file, O_WRONLY | O_CREAT | O_TRUNC);
    return insert_into(file_function(plain_name_for(file), format), select);
  }

  std::string read_file(const fs::path& file, const std::string& format,
                        const std::string& structure) override {
    return file_function(plain_name_for(file), format, structure);
  }

 private:
  Chdb::Connection* connection() {
    if (connection_ == nullptr) connection_ = runtime().connect();
    return *connection_;
  }

  static void log_statement(std::string_view sql) {
    constexpr size_t kShown = 160;
    log::debug("engine: {}", replace_all(sql.substr(0, kShown), "\n", " "));
  }

  Result query_whole(const std::string& sql, const std::string& format) {
    log_statement(sql);
    const auto query = [&](std::string_view text) {
      return Result(Chdb::api().query_n(connection(), text.data(), text.size(), format.data(),
                                        format.size()));
    };
    Result result = query(sql);
    // chDB puts what a failed statement had printed in front of the next statement's output.
    if (result.error() != nullptr) query("SELECT 1");
    return result;
  }

  uint64_t insert_into(const std::string& function, const std::string& select,
                       const std::string& settings = {}) {
    const Result result = query_whole(fmt::format("INSERT INTO FUNCTION {} SELECT * FROM {}{}",
                                                  function, sql::subquery(select), settings),
                                      "Null");
    return Chdb::api().result_rows_written(result.checked().get());
  }

  static fs::path plain_name_for(const fs::path& file) {
    // Links stay until the process ends, so a long-lived caller passes File::plain_path().
    if (file.parent_path() == runtime().scratch().plain_path().parent_path()) return file;
    fs::path link = runtime().new_file();
    std::error_code error;
    fs::create_symlink(fs::absolute(file), link, error);
    if (error) fail("cannot write in {}: {}", runtime().scratch().path().string(), error.message());
    return link;
  }

  Chdb::Connection** connection_ = nullptr;
};

}  // namespace

std::unique_ptr<Engine> open_embedded_engine(const fs::path& scratch_parent) {
  static std::once_flag started;
  std::call_once(started, [&] { shared_runtime = new Runtime(scratch_parent); });
  return std::make_unique<EmbeddedEngine>();
}

void limit_embedded_engine(uint64_t bytes, size_t jobs) {
  // The library's own code and data, and the batches that are on their way.
  constexpr uint64_t kOutsideStatements = 280'000'000;
  statement_memory = (bytes - kOutsideStatements) / jobs;
}

bool is_embedded_engine_limited() { return statement_memory > 0; }

void remove_embedded_engine_files() noexcept {
  if (shared_runtime != nullptr) runtime().scratch().remove();
}

}  // namespace dimsmith
