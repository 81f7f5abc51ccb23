#pragma once

#include <memory>
#include <string>
#include <vector>

#include "connectors/database.h"
#include "project/model.h"
#include "support/process.h"

namespace dimsmith::test {

enum class System { Sqlite, MariaDb, Mysql9, Postgres, ClickHouse };

/// Those that every test of targets runs on.
constexpr std::initializer_list<System> kTargetSystems = {System::Sqlite, System::MariaDb,
                                                          System::Postgres, System::ClickHouse};
/// Those of them that take standard SQL.
constexpr std::initializer_list<System> kSqlSystems = {System::Sqlite, System::MariaDb,
                                                       System::Postgres};

std::string name_of(System system);

/// With the password, if there is one.
std::string url_of(const Connection& connection);

/// A new, empty database. Its server is real, has default settings, and starts on first use.
class TestDatabase {
 public:
  explicit TestDatabase(System system);

  System system() const { return system_; }
  std::string system_name() const { return name_of(system_); }
  /// A user with a password, who may do anything in this database.
  const Connection& connection() const { return connection_; }
  /// A `<connection>` element for it.
  std::string xml(const std::string& name, const std::string& attributes = {}) const;
  static std::string xml(const Connection& connection, const std::string& name,
                         const std::string& attributes = {});

  Database& session() const { return *session_; }
  /// In all of these, `name` in backticks is an identifier on any system. Simple DDL and UPDATEs
  /// are put into ClickHouse's words.
  void execute(const Strings& statements) const;
  std::vector<TextRow> rows(const std::string& select) const;
  /// A line for each row, with '|' between values, and NULL as NULL.
  Strings lines(const std::string& select) const;
  std::string value(const std::string& select) const { return lines(select).at(0); }

 private:
  std::string in_dialect(const std::string& sql) const;

  System system_;
  ScratchFolder folder_{fs::temp_directory_path()};
  Connection connection_;
  std::unique_ptr<Database> session_;
};

}  // namespace dimsmith::test
