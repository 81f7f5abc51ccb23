#include "support/test_database.h"

#include "base/digest.h"
#include "base/error.h"
#include "connectors/http/client.h"
#include "connectors/registry.h"
#include "data/row_cursor.h"
#include "support/mysql_server.h"
#include "support/postgres_server.h"

namespace dimsmith::test {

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
  } else if (system == System::Postgres) {
    connection_ = PostgresServer::shared().new_database("t" + random_hex(4));
  } else {
    const MysqlServer& server =
        system == System::MariaDb ? MysqlServer::mariadb() : MysqlServer::mysql9();
    connection_ = server.new_database("t" + random_hex(4));
  }
  session_ = open_source(connection_);
}

std::string TestDatabase::system_name() const {
  return Strings{"sqlite", "mariadb", "mysql", "postgresql"}.at(static_cast<size_t>(system_));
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
