#include "support/test_database.h"

#include <regex>

#include "base/digest.h"
#include "base/error.h"
#include "connectors/clickhouse/clickhouse_database.h"
#include "connectors/http/client.h"
#include "connectors/registry.h"
#include "data/row_cursor.h"
#include "support/clickhouse_server.h"
#include "support/mysql_server.h"
#include "support/postgres_server.h"

namespace dimsmith::test {
namespace {

std::string for_clickhouse(std::string sql) {
  static const std::vector<std::pair<std::regex, std::string>> kRewrites = {
      {std::regex(R"(^UPDATE (\w+) SET ((?!.* WHERE ).*))"), "UPDATE $1 SET $2 WHERE 1"},
      {std::regex(R"(^UPDATE (\w+) SET)"), "ALTER TABLE $1 UPDATE"},
      {std::regex(R"( (DEFAULT \S+) NOT NULL)"), " NOT NULL $1"},
      {std::regex(" PRIMARY KEY,"), " NOT NULL PRIMARY KEY,"},
      {std::regex(R"(, UNIQUE \([^)]*\))"), ""},
      {std::regex(R"( DATETIME\b)"), " DateTime64(0, 'UTC')"},
      {std::regex(R"( DATE\b)"), " Date32"},
      {std::regex("'9999-12-31'"), "toDate32(toDateTime64($&, 0))"},
  };
  for (const auto& [pattern, result] : kRewrites) sql = std::regex_replace(sql, pattern, result);
  return sql;
}

}  // namespace

std::string url_of(const Connection& connection) {
  if (connection.scheme == "sqlite") return "sqlite:" + connection.database;
  return fmt::format("{}://{}{}@{}:{}/{}", connection.scheme, connection.user,
                     connection.password.empty() ? "" : ":" + http::escape(connection.password),
                     connection.host, connection.port, connection.database);
}

TestDatabase::TestDatabase(System system) : system_(system) {
  if (system == System::Sqlite) {
    connection_ = {.name = "test", .scheme = "sqlite", .database = folder_.path() / "test.db"};
    write_atomically(connection_.database, "");
  } else if (system == System::ClickHouse) {
    connection_ = ClickHouseServer::recent().connection();
    connection_.database = "t" + random_hex(4);
    ClickHouseServer::recent().query("CREATE DATABASE " + connection_.database);
    session_ = std::make_unique<ClickHouseDatabase>(
        connection_, clickhouse::Settings{{"data_type_default_nullable", "1"},
                                          {"mutations_sync", "2"},
                                          {"session_timezone", "UTC"}});
    return;
  } else if (system == System::Postgres) {
    connection_ = PostgresServer::shared().new_database("t" + random_hex(4));
  } else {
    const MysqlServer& server =
        system == System::MariaDb ? MysqlServer::mariadb() : MysqlServer::mysql9();
    connection_ = server.new_database("t" + random_hex(4));
  }
  session_ = open_source(connection_);
}

std::string name_of(System system) {
  return Strings{"sqlite", "mariadb", "mysql", "postgresql", "clickhouse"}.at(
      static_cast<size_t>(system));
}

std::string TestDatabase::xml(const std::string& name, const std::string& attributes) const {
  return xml(connection_, name, attributes);
}

std::string TestDatabase::xml(const Connection& connection, const std::string& name,
                              const std::string& attributes) {
  const std::string url =
      connection.scheme == "sqlite"
          ? "sqlite:" + connection.database
          : fmt::format("{}://{}:{}@{}:{}/{}", connection.scheme, connection.user,
                        connection.password, connection.host, connection.port, connection.database);
  return fmt::format(R"(<connection name="{}" url="{}" {}/>)", name, url, attributes);
}

std::string TestDatabase::in_dialect(const std::string& sql) const {
  if (system_ == System::ClickHouse) return for_clickhouse(sql);
  if (system_ != System::Postgres) return sql;
  std::string translated = sql;
  char open_quote = 0;
  for (char& c : translated) {
    const bool is_mark = open_quote == 0 ? contains("'\"`", {&c, 1}) : c == open_quote;
    if (is_mark) open_quote = open_quote == 0 ? c : '\0';
    if (is_mark && c == '`') c = '"';
  }
  return translated;
}

void TestDatabase::execute(const Strings& statements) const {
  for (const std::string& statement : statements) session_->execute(in_dialect(statement));
}

std::vector<TextRow> TestDatabase::rows(const std::string& select) const {
  // Without a LIMIT, MySQL drops a subquery's ORDER BY.
  const std::string from = fmt::format("({} LIMIT 10000000) AS q", in_dialect(select));
  return read_as_text(*session_->read(session_->describe(from), from, {}));
}

Strings TestDatabase::lines(const std::string& select) const {
  return spell_each(rows(select), [](const TextRow& row) {
    return join(spell_each(row, [](const auto& value) { return value.value_or("NULL"); }), "|");
  });
}

}  // namespace dimsmith::test
