#include "transform/sources.h"

#include <algorithm>

#include "base/error.h"
#include "connectors/declared_types.h"
#include "connectors/file/file_source.h"
#include "engine/conform.h"
#include "engine/sql.h"

namespace dimsmith {
namespace {

const Column& source_column(const Schema& columns, const std::string& name) {
  const Column* column = find_named(columns, name);
  if (column == nullptr)
    fail("it has no column '{}'{}", name, did_you_mean(name, names_of(columns)));
  return *column;
}

/// Those that its `columns` names, in its declared types.
Schema own_columns(Engine& engine, const Schema& all, const Source& source) {
  Schema columns = source.columns.empty() ? all : Schema();
  for (const std::string& name : source.columns) columns.push_back(source_column(all, name));
  for (const Column& declared : declared_types(engine, source.declared)) {
    Type& type = find_named(columns, source_column(columns, declared.name).name)->type;
    if (declared.type.name == type.name) type.guessed = false;
    type = declared.type.name == type.name ? type.with_nullable(declared.type.nullable)
                                           : declared.type;
  }
  return columns;
}

/// Names its source in each failure.
class SourceStream : public RowStream {
 public:
  SourceStream(RowStreamPtr rows, std::string context)
      : rows_(std::move(rows)), context_(std::move(context)) {}

  const Schema& schema() const override { return rows_->schema(); }
  std::optional<Batch> next() override {
    return with_context(context_, [&] { return rows_->next(); });
  }
  void limit_batches(uint64_t rows) override { rows_->limit_batches(rows); }
  const ServerQuery* server_query() const override { return rows_->server_query(); }

 private:
  RowStreamPtr rows_;
  std::string context_;
};

/// Whether a load might change a source's table, whose rows must be those from before the run.
bool may_be_written(const Project& project, const Source& source) {
  return std::ranges::any_of(project.transform_names(), [&](const std::string& name) {
    try {
      const Transform& writer = project.transform(name);
      if (!writer.table) return writer.dimension && writer.dimension->table == source.table;
      const PlainTable& table = *writer.table;
      return table.name == source.table || contains(table.name, "*") || !table.before.empty() ||
             !table.after.empty();
    } catch (const Error&) {
      return false;  // It cannot run.
    }
  });
}

}  // namespace

std::string context_of(const Source& source) {
  return fmt::format("source '{}' ({})", source.name, source.origin);
}

DatabaseReader& Sources::reader_of(const Source& source) {
  return readers_.try_emplace(source.connection, project_.connection(source.connection), keeping_)
      .first->second;
}

Schema Sources::add(const Transform& transform, const Source& source) {
  if (source.is_file()) {
    readings_[&source] = std::make_shared<Reading>();
    return {};
  }
  DatabaseReader& reader = reader_of(source);
  return with_context(context_of(source), [&] {
    Reading& reading = *(readings_[&source] = reader.reading_of(source, false));
    const bool is_read_again = !transform.checks.empty() || !source.declared.empty();
    reading.uses +=
        is_read_again || (!engine_.server().empty() && may_be_written(project_, source)) ? 2 : 1;
    Schema columns = own_columns(engine_, reading.columns, source);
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

Schema Sources::add_streamed(const Source& source) {
  DatabaseReader& reader = reader_of(source);
  return with_context(context_of(source), [&] {
    Reading& reading = *(readings_[&source] = reader.reading_of(source, true));
    Schema columns = own_columns(engine_, reading.columns, source);
    for (const Column& column : columns) reading.needed.insert(column.name);
    // The stream has them in the order of this list.
    std::erase_if(reading.columns,
                  [&](const Column& column) { return reading.needed.contains(column.name); });
    reading.columns.insert(reading.columns.begin(), columns.begin(), columns.end());
    return columns;
  });
}

void Sources::start() {
  for (auto& [name, reader] : readers_) reader.start(engine_);
}

Schema Sources::read_file(Engine& session, const Source& source, Rejects* rejects,
                          const Schema& earlier) {
  return (readings_.at(&source)->table = read_file_source(session, source, rejects, earlier))
      .schema;
}

Input Sources::take(Engine& session, const Source& source) {
  const std::shared_ptr<Reading> reading = std::move(readings_.at(&source));
  const Table& table = reading->table;
  if (source.is_file()) return {table.schema, "SELECT * FROM " + table.from, table};
  return with_context(context_of(source), [&] {
    reading->staged.get();
    Schema wanted = own_columns(session, reading->columns, source);
    std::erase_if(wanted,
                  [&](const Column& column) { return !reading->needed.contains(column.name); });
    const std::string select = "SELECT * FROM " + table.from;
    // Each level of subqueries costs the engine about a millisecond to plan.
    const bool fits = sql::structure(table.schema) == sql::structure(wanted);
    return Input{wanted, fits ? select : conformed(session, select, table.schema, wanted), table};
  });
}

RowStreamPtr Sources::take_stream(const Source& source) {
  const std::string context = context_of(source);
  return with_context(context, [&] {
    return std::make_unique<SourceStream>(
        readers_.at(source.connection).stream(*readings_.at(&source)), context);
  });
}

}  // namespace dimsmith
