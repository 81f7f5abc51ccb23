#include "dictionary/direct_table.h"

#include <algorithm>

#include "base/digest.h"
#include "base/error.h"
#include "base/secrets.h"
#include "connectors/registry.h"
#include "dictionary/rows.h"
#include "engine/conversion.h"
#include "engine/sql.h"

namespace dimsmith {
namespace {

/// What differs between the SQL databases. Each is a format with one argument. ClickHouse takes a
/// session as it comes and parses what that prints, so nothing here may depend on its settings.
struct DirectDialect {
  const char* instant_in_utc;
  const char* first_second_from;  ///< The first whole second at or after a time, since 1970.
  const char* time_of_second;
  const char* in_utf8;
  const char* text_from_hex;
};

const DirectDialect& dialect_of(const std::string& system) {
  static constexpr DirectDialect kMysql = {
      "CONVERT_TZ({}, @@session.time_zone, '+00:00')",
      "CEILING(TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {}) * 0.000001)",
      "TIMESTAMPADD(SECOND, {}, TIMESTAMP '1970-01-01 00:00:00')",
      "CAST(CONVERT({} USING utf8mb4) AS BINARY)", "_utf8mb4 x'{}'"};
  static constexpr DirectDialect kPostgresql = {
      "({} AT TIME ZONE 'UTC')",
      "CAST(CEIL(EXTRACT(EPOCH FROM LEAST(CAST({0} AS TIMESTAMP), CASE WHEN {0} IS NOT NULL THEN "
      "TIMESTAMP '2300-01-01' END))) AS BIGINT)",
      "(TO_TIMESTAMP({}) AT TIME ZONE 'UTC')",
      "CONVERT_FROM(CONVERT_TO(CAST({} AS TEXT), 'UTF8'), PG_CLIENT_ENCODING())",
      "CONVERT_FROM(DECODE('{}', 'hex'), 'UTF8')"};
  static constexpr DirectDialect kClickHouse = {
      .first_second_from = "toInt64(ceil(toDecimal64(toDateTime64({}, 6, 'UTC'), 6)))",
      .time_of_second = "fromUnixTimestamp64Micro(toInt64({}) * 1000000, 'UTC')"};
  return system == "mysql" ? kMysql : system == "clickhouse" ? kClickHouse : kPostgresql;
}

/// A condition that PostgreSQL works out once, before the first row.
constexpr const char* kPrintsPortably =
    "(SELECT SET_CONFIG('DateStyle', 'ISO', TRUE) || SET_CONFIG('IntervalStyle', 'postgres', TRUE) "
    "|| "
    "SET_CONFIG('TimeZone', 'UTC', TRUE) || SET_CONFIG('extra_float_digits', '3', TRUE)) IS NOT "
    "NULL";

std::string literal_for(const std::string& system, std::string_view value) {
  if (system == "clickhouse") return sql::text(value);
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '\\'; };
  if (std::ranges::all_of(value, is_plain)) return enclose(value, '\'');
  return fmt::format(fmt::runtime(dialect_of(system).text_from_hex), to_hex(value));
}

constexpr int64_t kEarliestSecond = midnight(1900, 1, 1) / kSecond;
constexpr int64_t kLatestSecond = midnight(2300, 1, 1) / kSecond - 1;

std::vector<Replica> replicas_of(const Dictionary& dictionary, const Connection& connection) {
  // One ClickHouse reads another by its native protocol, not by HTTP as we do.
  const int native_port = connection.tls ? 9440 : 9000;
  std::vector<Replica> replicas = dictionary.replicas;
  if (replicas.empty()) replicas.push_back({connection.host});
  for (Replica& replica : replicas) {
    if (replica.port != 0) continue;
    replica.port = connection.scheme == "clickhouse" ? native_port : connection.port;
  }
  return replicas;
}

}  // namespace

DirectSource direct_source_for(const Dictionary& dictionary, const Connection& connection,
                               const std::string& table) {
  // A server that refuses a statement may quote it.
  const std::string literal = sql::text(connection.password);
  register_secret(literal.substr(1, literal.size() - 2));
  const auto or_default = [&](const std::string& name) {
    return name.empty() && connection.scheme == "clickhouse" ? "default" : name;
  };
  return {.system = connection.scheme,
          .replicas = replicas_of(dictionary, connection),
          .tls = connection.tls,
          .user = or_default(connection.user),
          .password = connection.password,
          .database = or_default(connection.database),
          .schema = connection.schema,
          .table = table,
          .where = "1 = 1"};
}

DirectTable::DirectTable(const Dictionary& dictionary, const Connection& connection,
                         const std::string& table, const SqlText& where, Zone zone,
                         std::optional<Technical> technical)
    : dictionary_(dictionary),
      zone_(std::move(zone)),
      technical_(std::move(technical)),
      source_(direct_source_for(dictionary, connection, table)) {
  if (source_.system != "clickhouse") {
    if (connection.tls) {
      fail(R"({} asks for verified TLS, which ClickHouse would not keep to; use source="http")",
           label_of(connection));
    }
    const std::unique_ptr<Database> database = open_source(connection);
    stored_ = database->describe(database->name(table));
    exact_values_ = database->exact_values(stored_, database->name(table));
  } else if (technical_) {
    stored_ = open_source(connection)->describe(sql::name(table));
  }

  const auto render = [&](const SqlText& text) {
    return sql::subquery(
        text.render([&](std::string_view value) { return literal_for(source_.system, value); }));
  };
  Strings conditions = technical_ ? conditions_on_versions() : Strings();
  if (!where.empty()) conditions.push_back(render(where));
  if (source_.system == "postgresql") conditions.emplace_back(kPrintsPortably);
  if (!conditions.empty()) source_.where = join(conditions, " AND ");
  for (const AttributeRule& rule : dictionary.attributes) {
    if (!rule.expression.empty()) expressions_[to_lower(rule.name)] = render(rule.expression);
  }
}

std::string DirectTable::quoted(const std::string& name) const {
  if (source_.system == "clickhouse") return sql::name(name);
  return enclose(name, source_.system == "mysql" ? '`' : '"');
}

std::string DirectTable::value_of(const std::string& column) const {
  const Column* stored = find_named(stored_, column);
  if (stored == nullptr || source_.system == "clickhouse") return quoted(column);
  if (!stored->type.has_zone) return exact_values_.at(static_cast<size_t>(stored - stored_.data()));
  return fmt::format(fmt::runtime(dialect_of(source_.system).instant_in_utc), quoted(column));
}

std::string DirectTable::first_second_from(const std::string& column) const {
  const Type& type = find_named(stored_, column)->type;
  if (type.kind == Kind::DateTime && !type.has_zone && !zone_.is_utc()) {
    fail(R"(ClickHouse cannot read the history in '{}', whose times are in {}; use source="http")",
         source_.table, zone_.name());
  }
  return fmt::format(fmt::runtime(dialect_of(source_.system).first_second_from), value_of(column));
}

std::string DirectTable::is_open() const {
  std::string day;
  append_date(technical_->open_from, day);
  return fmt::format("({0} IS NULL OR {0} >= '{1}')", quoted(technical_->end), day);
}

Strings DirectTable::conditions_on_versions() const {
  const std::string start = quoted(technical_->start);
  Strings conditions = {
      quoted(technical_->tk) + " > 0",
      fmt::format("({} IS NOT NULL OR {} IS NOT NULL)", start, quoted(technical_->end))};
  if (dictionary_.rows == Dictionary::Versions::Current) conditions.push_back(is_open());
  if (dictionary_.rows == Dictionary::Versions::History) {
    conditions.push_back(fmt::format("COALESCE({} < {}, TRUE)",
                                     first_second_from(technical_->start),
                                     first_second_from(technical_->end)));
  }
  return conditions;
}

void DirectTable::attach_range(Definition& definition, const Capabilities& server) const {
  const Strings seconds = {fmt::format("GREATEST(COALESCE({0}, {1}), {1})",
                                       first_second_from(technical_->start), kEarliestSecond),
                           fmt::format("LEAST(COALESCE({0} - 1, {1}), {1})",
                                       first_second_from(technical_->end), kLatestSecond)};
  for (size_t i = 0; i < seconds.size(); ++i) {
    Column& bound = definition.range.at(i);
    // An old server would read a time in its own zone, and compares a DateTime to a number.
    bound.type = server.modern_types ? Type::date_time(6) : Type::integer(64);
    definition.traits[bound.name].expression =
        server.modern_types
            ? fmt::format(fmt::runtime(dialect_of(source_.system).time_of_second), seconds[i])
            : seconds[i];
  }
}

/// ClickHouse reads a date-time's text in the zone of its type, or else in its own.
std::string DirectTable::read_in_stated_zone(const Column& column,
                                             const Capabilities& server) const {
  const Strings spelling = split(column.type.name, '\'');
  const std::string name = spelling.size() > 1 ? spelling[1] : server.timezone;
  const Zone reading = Zone::find(name).value_or(zone_);
  for (const Micros time : {midnight(1990, 7, 1), midnight(2025, 1, 1), midnight(2025, 7, 1)}) {
    if (reading.to_instant(time) == zone_.to_instant(time)) continue;
    fail(
        R"(ClickHouse would read '{}' in {}, but its connection's times are in {}; set timezone="{}" there, or use source="http")",
        column.name, name, zone_.name(), name);
  }
  if (const auto stated = expressions_.find(to_lower(column.name)); stated != expressions_.end())
    return stated->second;
  const Column* stored = find_named(stored_, column.name);
  if (source_.system != "postgresql" || stored == nullptr || !stored->type.has_zone) return "";
  return fmt::format("({} AT TIME ZONE {})", quoted(column.name),
                     literal_for(source_.system, reading.name()));
}

/// Gives the expression that reads the column, or nothing if its name does.
std::string DirectTable::read_as(Column& column, bool is_attribute, const ColumnTraits& traits,
                                 const Capabilities& server) const {
  const auto stated = expressions_.find(to_lower(column.name));
  std::string value = stated != expressions_.end() ? stated->second : value_of(column.name);
  Type& type = column.type;
  const Column* stored = stated == expressions_.end() ? find_named(stored_, column.name) : nullptr;
  if (source_.system == "clickhouse") {
    // A dimension keeps an array as JSON, which no cast reads.
    if (stored != nullptr) value = convert(value, stored->type, type).value;
    if (!type.nullable && type.kind != Kind::Nested) {
      value = traits.default_value.empty()
                  ? fmt::format("assumeNotNull({})", value)
                  : fmt::format("ifNull({}, {})", sql::cast(value, type.with_nullable(true)),
                                sql::cast(sql::text(traits.default_value), type));
    }
    return sql::cast(value, type);
  }
  const AttributeRule* rule = find_named(dictionary_.attributes, column.name);
  const bool is_stated = lists_its_columns(dictionary_) && rule != nullptr && !rule->type.empty();
  if (type.kind == Kind::DateTime && !technical_ && is_stated)
    return read_in_stated_zone(column, server);
  const Type& given = stored != nullptr ? stored->type : type;
  // As a text, a FLOAT of 0.1 is not to be 0.10000000149011612.
  if (given.kind == Kind::Float && type.kind == Kind::String) value = quoted(column.name);
  if (given.binary && source_.system == "postgresql") {
    fail(R"(ClickHouse would read the bytea column '{}' as hex; exclude it, or use source="http")",
         column.name);
  }
  if (given.kind == Kind::String && !given.binary) {
    value = fmt::format(fmt::runtime(dialect_of(source_.system).in_utf8), value);
  } else if (source_.system == "mysql" && is_attribute && given.kind == Kind::Integer &&
             !given.is_signed) {
    value += " + 0";  // It may be a BIT, which prints as bytes.
  }
  // ClickHouse parses the database's text: an array is JSON there, and a time has no zone.
  if (type.kind == Kind::Nested || (type.kind == Kind::DateTime && !server.modern_types)) {
    type = Type::text().with_nullable(type.nullable);
  } else if (type.kind == Kind::DateTime) {
    const bool is_instant = stored != nullptr && stored->type.has_zone;
    // From PostgreSQL it reads microseconds, whatever the type's scale.
    type = Type::parse(fmt::format("DateTime64({}, {})",
                                   source_.system == "postgresql" ? 6 : type.scale,
                                   sql::text(is_instant ? "UTC" : zone_.name())))
               .with_nullable(type.nullable);
  }
  return value == quoted(column.name) ? "" : value;
}

void DirectTable::attach(Definition& definition, const Capabilities& server) const {
  definition.direct = source_;
  if (!definition.range.empty()) attach_range(definition, server);
  for (Schema* columns : {&definition.key, &definition.attributes}) {
    for (Column& column : *columns) {
      const std::string expression =
          read_as(column, columns == &definition.attributes, definition.traits_of(column), server);
      if (!expression.empty()) definition.traits[column.name].expression = expression;
    }
  }
}

}  // namespace dimsmith
