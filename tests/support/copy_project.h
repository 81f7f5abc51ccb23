#pragma once

#include <optional>
#include <string>

#include "support/test_database.h"
#include "support/test_project.h"

namespace dimsmith::test {

/// A new, empty database: of that system, or else on the recent ClickHouse.
class AnyDatabase {
 public:
  explicit AnyDatabase(std::optional<System> system);

  bool is_clickhouse() const { return !sql_; }
  const Connection& connection() const { return connection_; }
  /// As TestDatabase's.
  void execute(const Strings& statements) const;
  Strings lines(const std::string& select) const;
  std::string value(const std::string& select) const { return lines(select).at(0); }
  /// On ClickHouse, a MergeTree whose columns allow NULL only if they say so.
  void create(const std::string& table, const std::string& columns) const;
  /// With commas between, without `dimsmith_loads`.
  std::string tables() const;

 private:
  std::optional<TestDatabase> sql_;
  Connection connection_;
};

constexpr std::optional<System> kClickHouse;
constexpr std::initializer_list<std::optional<System>> kCopyTargets = {
    kClickHouse, System::Sqlite, System::MariaDb, System::Postgres};

/// A project whose transform `t` copies from the connection `from` to the connection `to`.
class CopyProject : public TestProject {
 public:
  CopyProject(std::optional<System> source, std::optional<System> target);

  AnyDatabase from;
  AnyDatabase to;

  void connect(const Connection& source, const Connection& target) const;
  /// The <table>'s attributes and children, and the <source>'s attributes.
  void set_copy(const std::string& attributes, const std::string& children = {},
                const std::string& source = R"(table="s")") const;
  /// Gives "read inserted overwritten rejected".
  std::string copy(const Strings& flags = {}) const;
  std::string refused_copy() const { return fail_with(1, {"load"}); }
};

}  // namespace dimsmith::test
