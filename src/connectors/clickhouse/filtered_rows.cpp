#include "connectors/clickhouse/filtered_rows.h"

#include <fmt/core.h>

#include "base/digest.h"
#include "connectors/clickhouse/external_table.h"
#include "connectors/clickhouse/native_rows.h"
#include "connectors/clickhouse/plain_columns.h"
#include "data/chained_stream.h"
#include "data/server_query.h"
#include "engine/sql.h"

namespace dimsmith::clickhouse {
namespace {

/// Some of the rows, as Native blocks; nothing at their end.
std::string next_keys(RowStream& keys) {
  constexpr size_t kMostBytes = size_t{64} << 20U;
  std::string blocks;
  while (blocks.size() < kMostBytes) {
    const std::optional<Batch> batch = next_with_names(keys);
    if (!batch) break;
    blocks += batch->native;
  }
  return blocks;
}

}  // namespace

RowStreamPtr FilteredRows::read(const Schema& columns, const Filter& filter) const {
  // Ours are the only aliases that the filter could meet.
  Strings stored;
  Strings values;
  for (const auto& [name, type] : columns) {
    const StoredColumn& column = column_of(table, name);
    const std::string alias = fmt::format("dimsmith_{}", stored.size());
    const std::string value = column.type.low_cardinality ? sql::cast(alias, column.type) : alias;
    stored.push_back(fmt::format("{} AS {}", sql::name(name), alias));
    values.push_back(
        fmt::format("{} AS {}", exactly_as(value, column.type, type, column), sql::name(name)));
  }
  const std::string order =
      filter.highest.empty() ? ""
                             : fmt::format(" ORDER BY {} DESC LIMIT 1", sql::name(filter.highest));
  return select(columns, filter, [&](const std::string& where) {
    return fmt::format("SELECT {} FROM (SELECT {} FROM {} WHERE {}{})", join(values), join(stored),
                       from, where, order);
  });
}

Checksum FilteredRows::checksum(const Schema& columns, const Filter& filter) const {
  Schema stored;
  for (const Column& column : columns) stored.push_back(column_of(table, column.name).column());
  const Type number = Type::integer(64, false);
  const RowStreamPtr sums = select(
      {{"dimsmith_rows", number}, {"dimsmith_sum", number}}, filter, [&](const std::string& where) {
        return fmt::format(
            "SELECT count() AS dimsmith_rows, sum({}) AS dimsmith_sum FROM {} WHERE {}",
            hash_of_row(stored), from, where);
      });
  Checksum total;
  for (const TextRow& row : read_as_text(*sums))
    total = total + Checksum{std::stoull(row[0].value()), std::stoull(row[1].value())};
  return total;
}

RowStreamPtr FilteredRows::select(
    const Schema& result, const Filter& filter,
    const std::function<std::string(const std::string& where)>& sql) const {
  const std::shared_ptr<RowStream> keys = filter.among ? filter.among() : nullptr;
  const ServerQuery* among = keys ? keys->server_query() : nullptr;
  ServerQuery query{.server = table.client().connection().account()};
  if (keys && (among == nullptr || among->server != query.server)) {
    const std::string name = "dimsmith_keys_" + random_hex(8);
    const std::string text =
        sql(filter_sql(table, filter, keys->schema(), "SELECT * FROM " + name));
    return std::make_unique<ChainedStream>(result, [=, server = database]() -> RowStreamPtr {
      const std::string blocks = next_keys(*keys);
      if (blocks.empty()) return nullptr;
      return native_rows(answer_with(*server, text, {name, keys->schema(), blocks}, "Native"),
                         result);
    });
  }
  query.select = sql(keys ? filter_sql(table, filter, keys->schema(), among->select)
                          : filter_sql(table, filter));
  query.settings = database->profile().for_whole_results();
  if (keys) query.settings.insert(among->settings.begin(), among->settings.end());
  // The keys may own the tables that their query reads.
  return std::make_unique<ServerRows>(query, result, [query, result, keys, server = database] {
    return native_rows(server->output_of(query.select, "Native", query.settings), result);
  });
}

}  // namespace dimsmith::clickhouse
