#include "transform/sources.h"

#include <atomic>
#include <future>
#include <set>

#include "base/error.h"
#include "base/log.h"
#include "connectors/declared_types.h"
#include "connectors/file/file_source.h"
#include "connectors/registry.h"
#include "engine/conform.h"

namespace dimsmith {
namespace {

std::string context_of(const Source& source) {
  return fmt::format("source '{}' ({})", source.name, source.origin);
}

const Column& source_column(const Schema& columns, const std::string& name) {
  const Column* column = find_named(columns, name);
  if (column == nullptr)
    fail("it has no column '{}'{}", name, did_you_mean(name, names_of(columns)));
  return *column;
}

class AbandonableStream : public RowStream {
 public:
  AbandonableStream(RowStreamPtr rows, const std::atomic<bool>& abandoned)
      : rows_(std::move(rows)), abandoned_(abandoned) {}

  const Schema& schema() const override { return rows_->schema(); }

  std::optional<Batch> next() override {
    if (abandoned_) fail("the read was abandoned");
    return rows_->next();
  }

 private:
  RowStreamPtr rows_;
  const std::atomic<bool>& abandoned_;
};

}  // namespace

/// One read of a table or query, for all the sources that name it.
struct Sources::Reading {
  std::string from;
  Schema columns;
  std::set<std::string> needed;
  ConnectionReader* reader = nullptr;
  Table table;
  std::exception_ptr failure;
};

class Sources::ConnectionReader {
 public:
  explicit ConnectionReader(const Connection& connection) : zone_(connection.zone) {
    try {
      database_ = open_source(connection);
    } catch (const Error&) {
      // Every source on it reports this, without waiting for it again.
      failure_ = std::current_exception();
    }
  }
  ConnectionReader(const ConnectionReader&) = delete;
  ConnectionReader& operator=(const ConnectionReader&) = delete;
  ~ConnectionReader() { abandoned_ = true; }

  std::shared_ptr<Reading> reading_of(const Source& source) {
    if (failure_) std::rethrow_exception(failure_);
    const auto literal = [&](std::string_view value) { return database_->text(value); };
    const std::string relation = source.query.empty()
                                     ? database_->name(source.table)
                                     : fmt::format("({}\n) AS q", source.query.render(literal));
    const std::string from = source.where.empty() ? relation
                                                  : fmt::format("{} WHERE ({}\n)", relation,
                                                                source.where.render(literal));
    for (const auto& reading : readings_) {
      if (reading->from == from) return reading;
    }
    Schema columns = database_->describe(relation);
    if (from != relation) database_->describe(from);
    return readings_.emplace_back(
        std::make_shared<Reading>(Reading{from, std::move(columns), {}, this}));
  }

  void start(const Engine& engine) {
    if (readings_.empty()) return;
    done_ = std::async(std::launch::async, [this, &engine] {
      // The connection closes before anything is written, which may be to the same database.
      const std::unique_ptr<Database> database = std::move(database_);
      database->begin_snapshot();
      for (const auto& reading : readings_) read(engine, *database, *reading);
    });
  }

  void wait() const { done_.get(); }

 private:
  void read(const Engine& engine, Database& database, Reading& reading) {
    Schema wanted = reading.columns;
    std::erase_if(wanted,
                  [&](const Column& column) { return !reading.needed.contains(column.name); });
    if (wanted.empty()) return;
    try {
      AbandonableStream rows(database.read(wanted, reading.from, zone_), abandoned_);
      reading.table = engine.stage(rows);
      log::debug("read {} of {}", count_of(reading.table.rows, "row"), show_value(reading.from));
    } catch (const Error&) {
      reading.failure = std::current_exception();
    }
  }

  Zone zone_;
  std::unique_ptr<Database> database_;
  std::exception_ptr failure_;
  std::vector<std::shared_ptr<Reading>> readings_;
  std::atomic<bool> abandoned_ = false;
  std::shared_future<void> done_;  ///< Last, since it waits for the thread that uses the others.
};

Sources::Sources(Engine& engine, const Project& project) : engine_(engine), project_(project) {}

Sources::~Sources() = default;

Schema Sources::add(const Transform& transform, const Source& source) {
  if (source.is_file()) {
    const Table table = read_file_source(engine_, source);
    readings_[&source] = std::make_shared<Reading>(Reading{.table = table});
    return table.schema;
  }
  const Connection& connection = project_.connection(source.connection);
  std::unique_ptr<ConnectionReader>& reader = readers_[source.connection];
  if (!reader) reader = std::make_unique<ConnectionReader>(connection);
  return with_context(context_of(source), [&] {
    Reading& reading = *(readings_[&source] = reader->reading_of(source));
    Schema columns = own_columns(reading.columns, source);
    for (const Column& column : columns) {
      if (&column == columns.data() || may_use_column(transform, column.name)) {
        reading.needed.insert(column.name);
      }
      // NULL is judged by the declared type, which also lets a zero date become one.
      if (find_named(source.declared, column.name) != nullptr) {
        find_named(reading.columns, column.name)->type.nullable = true;
      }
    }
    return columns;
  });
}

Schema Sources::own_columns(const Schema& all, const Source& source) {
  Schema columns = source.columns.empty() ? all : Schema();
  for (const std::string& name : source.columns) columns.push_back(source_column(all, name));
  for (const Column& declared : declared_types(engine_, source.declared)) {
    Type& type = find_named(columns, source_column(columns, declared.name).name)->type;
    if (declared.type.name == type.name) type.guessed = false;
    type = declared.type.name == type.name ? type.with_nullable(declared.type.nullable)
                                           : declared.type;
  }
  return columns;
}

void Sources::start() {
  for (const auto& [name, reader] : readers_) reader->start(engine_);
}

Input Sources::take(const Source& source) {
  const std::shared_ptr<Reading> reading = std::move(readings_.at(&source));
  const Table& table = reading->table;
  if (reading->reader == nullptr) return {table.schema, "SELECT * FROM " + table.from, table};
  return with_context(context_of(source), [&] {
    reading->reader->wait();
    if (reading->failure) std::rethrow_exception(reading->failure);
    Schema wanted = own_columns(reading->columns, source);
    std::erase_if(wanted,
                  [&](const Column& column) { return !reading->needed.contains(column.name); });
    return Input{wanted, conformed(engine_, "SELECT * FROM " + table.from, table.schema, wanted),
                 table};
  });
}

}  // namespace dimsmith
