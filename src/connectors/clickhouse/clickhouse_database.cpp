#include "connectors/clickhouse/clickhouse_database.h"

#include "base/error.h"
#include "connectors/clickhouse/column_layout.h"
#include "connectors/clickhouse/native_rows.h"
#include "connectors/clickhouse/type_spelling.h"
#include "data/server_query.h"
#include "engine/script.h"
#include "engine/sql.h"

namespace dimsmith {
namespace {

Type type_of_values(const std::string& spelling) {
  const clickhouse::SpelledType spelled(spelling);
  Type type =
      Type::parse(spelled.head == "SimpleAggregateFunction" ? spelled.arguments.at(1) : spelling);
  type.has_zone = type.kind == Kind::DateTime;
  return type;
}

}  // namespace

ClickHouseDatabase::ClickHouseDatabase(const Connection& connection, clickhouse::Settings settings)
    : client_(connection), profile_(client_), settings_(std::move(settings)) {
  settings_.insert(profile_.for_whole_results().begin(), profile_.for_whole_results().end());
}

std::string ClickHouseDatabase::name(std::string_view identifier) const {
  return sql::name(identifier);
}

std::string ClickHouseDatabase::text(std::string_view value) const { return sql::text(value); }

clickhouse::Answer ClickHouseDatabase::output_of(const std::string& sql, const std::string& format,
                                                 clickhouse::Settings wanted) const {
  clickhouse::Settings settings = {{"default_format", format}};
  if (!profile_.marks_errors() || wanted.contains("wait_end_of_query"))
    settings.emplace("wait_end_of_query", "1");
  settings.insert(settings_.begin(), settings_.end());
  settings.merge(wanted);
  return {client_, sql, settings};
}

uint64_t ClickHouseDatabase::execute(const std::string& sql) {
  clickhouse::Answer answer = output_of(sql, "Null", {{"wait_end_of_query", "1"}});
  answer.pass_to([](std::string_view) {});
  return answer.summary("written_rows").value_or(0);
}

StatementResult ClickHouseDatabase::run(const std::string& statement, const Zone& zone) {
  if (!is_query(statement)) return {.changed = execute(statement)};
  const std::string from = sql::subquery(statement);
  return {read(describe(from), from, zone)};
}

Strings ClickHouseDatabase::databases() {
  return first_column(query("SELECT name FROM system.databases ORDER BY name"));
}

std::vector<ListedTable> ClickHouseDatabase::tables() {
  // A materialized view may keep its rows in a table named .inner.
  return listed(
      query("SELECT name, engine LIKE '%View' OR engine = 'Dictionary' FROM system.tables "
            "WHERE database = currentDatabase() AND name NOT LIKE '.inner%' ORDER BY name"));
}

std::vector<TextRow> ClickHouseDatabase::spelled_columns(const std::string& relation) const {
  std::vector<TextRow> columns = query("DESCRIBE TABLE " + relation);
  for (TextRow& column : columns) {
    column = {column.at(0), clickhouse::on_one_line(column.at(1).value_or(""))};
  }
  return columns;
}

Schema ClickHouseDatabase::describe(const std::string& from) {
  Schema schema;
  for (const TextRow& row : spelled_columns(sql::subquery("SELECT * FROM " + from))) {
    schema.push_back({row[0].value_or(""), type_of_values(row[1].value_or(""))});
  }
  return schema;
}

RowStreamPtr ClickHouseDatabase::read(const Schema& columns, const std::string& from,
                                      const Zone& /*zone*/) {
  const bool stands_alone = settings_.empty() && is_stored_table(from);
  std::string select = fmt::format("SELECT {} FROM {}{}\n", names(names_of(columns)),
                                   stands_alone ? name(profile_.database()) + "." : "", from);
  const std::vector<TextRow> stored = spelled_columns(sql::subquery(select));
  Strings values;
  for (const auto& [column, wanted] : columns) {
    const std::string spelling = stored.at(values.size())[1].value_or("");
    const Type type = type_of_values(spelling);
    if (type.name != wanted.name || (type.nullable && !wanted.nullable)) {
      fail("{}: column '{}' is {}, not {}", client_.label(), column, spelling, wanted.sql());
    }
    const std::string sent = clickhouse::without_low_cardinality(type.sql());
    if (!clickhouse::ColumnLayout::of(sent)) {
      fail(
          "{}: column '{}' has the type {}, which cannot be read; leave it out, or convert it in a "
          "query",
          client_.label(), column, spelling);
    }
    values.push_back(sent == spelling
                         ? name(column)
                         : fmt::format("CAST({0}, {1}) AS {0}", name(column), text(sent)));
  }
  // Outside of the subquery, the aliases hide nothing from its WHERE.
  if (join(values) != names(names_of(columns)))
    select = fmt::format("SELECT {} FROM ({})", join(values), select);
  ServerQuery query{client_.connection().account(), select, settings_};
  if (!stands_alone) query.settings["database"] = profile_.database();
  return std::make_unique<ServerRows>(query, columns, [client = client_, query, columns] {
    return clickhouse::native_rows({client, query.select + " FORMAT Native", query.settings},
                                   columns);
  });
}

/// A view, a condition or a query means what the reader's settings make of it.
bool ClickHouseDatabase::is_stored_table(const std::string& from) const {
  const size_t end = from.find_first_of("`\\", 1);
  if (!from.starts_with('`') || end != from.size() - 1) return false;
  return !query(fmt::format("SELECT 1 FROM system.tables WHERE database = currentDatabase() AND "
                            "name = {} AND match(engine, '(MergeTree|Log|Memory)$')",
                            text(from.substr(1, end - 1))))
              .empty();
}

std::string ClickHouseDatabase::at_or_after(const Column& column, Micros reading) const {
  const std::string value = name(column.name);
  // A bare literal would be read in the column's zone.
  if (column.type.kind != Kind::DateTime)
    return fmt::format("{} >= '{}'", value, format_time(reading).substr(0, 10));
  if (column.type.bits == 64) return fmt::format("{} >= {}", value, sql::time(reading));
  return fmt::format("{} >= toDateTime({})", value,
                     std::max<Micros>(0, reading + kSecond - 1) / kSecond);
}

void ClickHouseDatabase::insert(const std::string& table, RowStream& rows, const Zone& /*zone*/) {
  while (const std::optional<Batch> batch = rows.next()) {
    execute(fmt::format("INSERT INTO {} ({}) FORMAT Native\n{}", table,
                        names(names_of(rows.schema())), batch->native));
  }
}

std::vector<TextRow> ClickHouseDatabase::query(const std::string& sql) const {
  return sql::parse_tab_separated(client_.run(sql + "\nFORMAT TabSeparated", settings_));
}

std::unique_ptr<Database> open_clickhouse_source(const Connection& connection) {
  return std::make_unique<ClickHouseDatabase>(connection);
}

}  // namespace dimsmith
