#include "transform/sources.h"

#include <algorithm>

#include "base/error.h"
#include "connectors/declared_types.h"
#include "connectors/file/file_source.h"
#include "data/numbered_rows.h"
#include "engine/conform.h"
#include "engine/sql.h"
#include "project/sql_text.h"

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

bool is_text(const Type& type) { return type.name == "String" && !type.binary; }

/// The columns as `empty` and `row-number` leave them. The numbers are the last of `columns`.
Schema as_shown(Schema columns, const Source& source) {
  for (auto& [name, type] : columns)
    type.nullable = type.nullable || (source.empty_is_null && is_text(type));
  if (source.row_number.empty() || columns.empty()) return columns;
  if (find_named(columns, source.row_number) != nullptr) {
    fail("it has a column '{}' already; give 'row-number' another name", source.row_number);
  }
  columns.back().name = source.row_number;
  return columns;
}

Input as_shown(Input input, const Source& source) {
  if (input.schema.empty() || (source.row_number.empty() && !source.empty_is_null)) return input;
  const Schema shown = as_shown(input.schema, source);
  Strings values;
  for (const auto& [name, type] : input.schema) {
    const bool may_be_empty = source.empty_is_null && is_text(type);
    values.push_back(fmt::format(
        "{} AS {}", may_be_empty ? "nullIf(" + sql::name(name) + ", '')" : sql::name(name),
        sql::name(shown[values.size()].name)));
  }
  return {shown, fmt::format("SELECT {} FROM ({})", join(values), input.select), input.storage};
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

const Source& Sources::as_sent(const Transform& transform, const Source& source) {
  if (transform.variables.empty() && source.row_number.empty()) return source;
  const Connection& connection = project_.connection(source.connection);
  Source& sent =
      sent_.emplace_back(queried_.at(&transform).filled(source, database_of(source), connection));
  // MySQL may drop the ORDER BY of a subquery that has no LIMIT.
  if (connection.scheme == "mysql" && !source.row_number.empty() &&
      is_sorted_without_limit(tokens_of(sent.query.render(sql::text), connection.scheme))) {
    sent.query.pieces.push_back({"\nLIMIT 18446744073709551615"});
  }
  return sent;
}

Schema Sources::add(const Transform& transform, const Source& source) {
  if (source.is_file()) {
    readings_[&source] = std::make_shared<Reading>();
    return {};
  }
  DatabaseReader& reader = reader_of(source);
  queried_.try_emplace(&transform, engine_, project_, transform);
  return with_context(context_of(source), [&] {
    Reading& reading = *(readings_[&source] = reader.reading_of(as_sent(transform, source), false));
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
    if (!source.row_number.empty()) {
      reading.is_numbered = true;
      columns.push_back(row_number_column());
    }
    return as_shown(columns, source);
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
  const Table& table = readings_.at(&source)->table =
      read_file_source(session, source, rejects, earlier);
  return with_context(context_of(source), [&] { return as_shown(table.schema, source); });
}

Input Sources::take(Engine& session, const Source& source) {
  const std::shared_ptr<Reading> reading = std::move(readings_.at(&source));
  const Table& table = reading->table;
  if (source.is_file())
    return as_shown({table.schema, "SELECT * FROM " + table.from, table}, source);
  return with_context(context_of(source), [&] {
    reading->staged.get();
    Schema wanted = own_columns(session, reading->columns, source);
    std::erase_if(wanted,
                  [&](const Column& column) { return !reading->needed.contains(column.name); });
    if (!source.row_number.empty()) wanted.push_back(row_number_column());
    const std::string select = "SELECT * FROM " + table.from;
    // Each level of subqueries costs the engine about a millisecond to plan.
    const bool fits = sql::structure(table.schema) == sql::structure(wanted);
    return as_shown(
        {wanted, fits ? select : conformed(session, select, table.schema, wanted), table}, source);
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
