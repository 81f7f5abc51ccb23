#include "connectors/clickhouse/staged_columns.h"

#include <algorithm>

#include "base/error.h"
#include "connectors/clickhouse/type_spelling.h"
#include "engine/sql.h"

namespace dimsmith::clickhouse {
namespace {

bool has_one_value(const Column& column) {
  return has({"Nothing", "Array(Nothing)", "Map(Nothing, Nothing)"}, column.type.name);
}

/// Whether a type or any of its parts is one that `test` picks.
bool has_part(const std::string& type, bool (*test)(const SpelledType&)) {
  const SpelledType spelled(type);
  return test(spelled) || std::ranges::any_of(spelled.arguments, [&](const std::string& part) {
           return has_part(part, test);
         });
}

bool is_nothing(const SpelledType& type) { return type.head == "Nothing"; }

bool lacks_zone(const SpelledType& type) {
  return (type.head == "DateTime" && type.arguments.empty()) ||
         (type.head == "DateTime64" && type.arguments.size() == 1);
}

/// "SELECT value AS name, ... FROM from", where `value` gets each column and its name by position.
template <typename Value>
std::string select_each(const Schema& schema, const std::string& from, const Value& value) {
  Strings values;
  for (const Column& column : schema) {
    values.push_back(fmt::format("{} AS {}", value(column, StagedColumns::name_at(values.size())),
                                 sql::name(column.name)));
  }
  return fmt::format("SELECT {} FROM {}", join(values), from);
}

std::string by_position(const std::string& select, const Schema& schema) {
  Strings names;
  while (names.size() < schema.size()) names.push_back(StagedColumns::name_at(names.size()));
  return sql::subquery(sql::renamed(select, names));
}

}  // namespace

StagedColumns::StagedColumns(Schema schema) : schema_(std::move(schema)) {
  for (const Column& column : schema_) {
    if (has_one_value(column) || !has_part(column.type.name, is_nothing)) continue;
    fail(
        "column '{}' has the type {}, which no table of a server holds; cast it to one with no "
        "Nothing",
        column.name, column.type.name);
  }
}

std::string StagedColumns::name_at(size_t position) { return fmt::format("dimsmith_{}", position); }

/// The rows are read once or twice, so compressing them would cost more than it saves.
std::string StagedColumns::definitions() const {
  Strings columns;
  for (const Column& column : schema_) {
    columns.push_back(fmt::format("{} {} CODEC(NONE)", name_at(columns.size()),
                                  has_one_value(column) ? "UInt8" : column.type.sql()));
  }
  return join(columns);
}

std::string StagedColumns::stored(const std::string& select) const {
  if (std::ranges::none_of(schema_, has_one_value)) return "SELECT * FROM " + sql::subquery(select);
  return select_each(schema_, by_position(select, schema_),
                     [](const Column& column, const std::string& name) {
                       return has_one_value(column) ? "0" : name;
                     });
}

std::string StagedColumns::read_from(const std::string& table) const {
  return sql::subquery(
      select_each(schema_, table, [](const Column& column, const std::string& name) {
        if (!has_one_value(column)) return name;
        return fmt::format("materialize(defaultValueOfTypeName({}))", sql::text(column.type.sql()));
      }));
}

std::optional<std::string> in_sessions_zone(const std::string& select, const Schema& schema) {
  const auto has_zone_inside = [](const Column& column) {
    return column.type.kind != Kind::DateTime && has_part(column.type.name, lacks_zone);
  };
  if (std::ranges::any_of(schema, has_zone_inside)) return std::nullopt;
  return select_each(
      schema, by_position(select, schema), [](const Column& column, const std::string& name) {
        const Type& type = column.type;
        if (!has_part(type.name, lacks_zone)) return sql::cast(name, type);
        return sql::cast(fmt::format("reinterpret({}, {})", name, sql::text(type.name)), type);
      });
}

std::string as_sent(const std::string& select, const Schema& schema) {
  const auto sent_type = [](const Column& column) {
    return without_low_cardinality(column.type.sql());
  };
  if (std::ranges::none_of(schema, [&](const Column& column) {
        return column.type.low_cardinality || sent_type(column) != column.type.sql();
      })) {
    return select;
  }
  return select_each(schema, by_position(select, schema),
                     [&](const Column& column, const std::string& name) {
                       return fmt::format("CAST({}, {})", name, sql::text(sent_type(column)));
                     });
}

}  // namespace dimsmith::clickhouse
