#include "connectors/clickhouse/plain_columns.h"

#include "base/error.h"
#include "connectors/clickhouse/type_spelling.h"
#include "engine/conversion.h"
#include "engine/sql.h"

namespace dimsmith::clickhouse {
namespace {

/// The bare column wherever it compares alike, so that the table's keys can serve.
std::string comparable(const Column& wanted, const Type& stored) {
  const std::string name = sql::name(wanted.name);
  const Type& type = wanted.type;
  const bool is_alike = stored.name == type.name ||
                        (stored.is_time() && stored.kind == type.kind && stored.bits == type.bits);
  std::string value = is_alike ? name : convert(name, stored, type).value;
  if (type.kind != Kind::Float) return value;
  return sql::cast(fmt::format("if(isNaN({0}), nan, {0} + 0)", value), type.with_nullable(true));
}

}  // namespace

StoredColumn as_plain(StoredColumn column) {
  const Type stored = Type::parse(on_one_line(column.declared));
  column.type = stored.plain();
  column.type.has_zone = stored.kind == Kind::DateTime;
  column.has_default = column.has_default || stored.kind == Kind::Nested;
  // Other types take less than their plain ones, or give it back in another spelling.
  column.may_alter = !stored.holds(column.type);
  if (!column.may_alter) return column;
  column.holds_whole_type = false;
  column.bends = [stored, plain = column.type](const std::string& value) {
    const std::string lossy = convert(value, plain, stored).lossy;
    return lossy.empty() ? "0" : lossy;
  };
  return column;
}

StoredColumn as_declared(const StoredColumn& plain) {
  StoredColumn column =
      column_for({plain.name, Type::parse(plain.declared).with_nullable(plain.type.nullable)});
  column.default_value = plain.default_value;
  return column;
}

const StoredColumn& column_of(const ServerTable& table, const std::string& name) {
  if (!table.columns()) fail("{}: there is no table {}", table.client().label(), table.name());
  for (const StoredColumn& column : *table.columns()) {
    if (column.name == name) return column;
  }
  fail("{}: table {} has no column '{}'", table.client().label(), table.name(), name);
}

std::string exactly_as(const std::string& value, const Type& from, const Type& to,
                       const StoredColumn& column) {
  if (from.sql() == to.sql()) return value;
  const auto [converted, lossy] = convert(value, from, to);
  if (lossy.empty()) return sql::cast(converted, to);
  const std::string message =
      fmt::format("column '{}' is {}, and one of its values has no exact form as {}", column.name,
                  column.declared, to.name);
  return fmt::format("if(throwIf({}, {}), defaultValueOfTypeName({}), {})", lossy,
                     sql::text(message), sql::text(to.sql()), sql::cast(converted, to));
}

std::string condition_sql(const Condition& condition, const Type& stored) {
  const auto& [column, test, text] = condition;
  const std::string value = comparable(column, stored);
  const std::string constant = column.type.kind == Kind::Integer
                                   ? text
                                   : sql::cast(sql::text(text), column.type.with_nullable(false));
  switch (test) {
    case Condition::Test::Equal: return fmt::format("{} = {}", value, constant);
    case Condition::Test::Below: return fmt::format("{} < {}", value, constant);
    case Condition::Test::Above: return fmt::format("{} > {}", value, constant);
    default:
      return fmt::format(
          fmt::runtime(stored.nullable ? "({0} >= {1} OR isNull({0}))" : "{0} >= {1}"), value,
          constant);
  }
}

std::string filter_sql(const ServerTable& table, const Filter& filter, const Schema& among,
                       const std::string& select) {
  Strings conditions = spell_each(filter.conditions, [&](const Condition& condition) {
    return condition_sql(condition, column_of(table, condition.column.name).type);
  });
  if (!filter.highest.empty())
    conditions.push_back(fmt::format("isNotNull({})", sql::name(filter.highest)));
  if (!among.empty()) {
    const Strings values = spell_each(among, [&](const Column& column) {
      return comparable(column, column_of(table, column.name).type);
    });
    conditions.push_back(fmt::format("({}) IN {}", join(values), sql::subquery(select)));
  }
  return conditions.empty() ? "1" : join(conditions, " AND ");
}

}  // namespace dimsmith::clickhouse
