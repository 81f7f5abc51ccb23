#include "support/test_database.h"

#include "base/digest.h"
#include "base/error.h"
#include "connectors/registry.h"
#include "data/row_cursor.h"
#include "support/mysql_server.h"

namespace dimsmith::test {

TestDatabase::TestDatabase(System system) : system_(system) {
  if (system == System::Sqlite) {
    connection_ = {.name = "test", .scheme = "sqlite", .database = folder_.path() / "test.db"};
    write_atomically(connection_.database, "");
  } else {
    const MysqlServer& server =
        system == System::MariaDb ? MysqlServer::mariadb() : MysqlServer::mysql9();
    connection_ = server.new_database("t" + random_hex(4));
  }
  session_ = open_source(connection_);
}

std::string TestDatabase::system_name() const {
  return Strings{"sqlite", "mariadb", "mysql"}.at(static_cast<size_t>(system_));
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

void TestDatabase::execute(const Strings& statements) const {
  for (const std::string& statement : statements) session_->execute(statement);
}

std::vector<TextRow> TestDatabase::rows(const std::string& select) const {
  // Without a LIMIT, MySQL drops a subquery's ORDER BY.
  const std::string from = fmt::format("({} LIMIT 10000000) AS q", select);
  return read_as_text(*session_->read(session_->describe(from), from, {}));
}

Strings TestDatabase::lines(const std::string& select) const {
  return spell_each(rows(select), [](const TextRow& row) {
    return join(spell_each(row, [](const auto& value) { return value.value_or("NULL"); }), "|");
  });
}

}  // namespace dimsmith::test
