#pragma once

#include <string>

#include "support/test_database.h"
#include "support/test_project.h"

namespace dimsmith::test {

/// A project whose transform `t` loads the table `d` of a new database, connection `db`.
class DimensionProject : public TestProject {
 public:
  explicit DimensionProject(System system, const std::string& connection_attributes = {});

  TestDatabase db;

  /// `body` is the sources and the SELECT; `attributes` and `children` are the dimension's.
  void set_transform(const std::string& body, const std::string& attributes = R"(key="id")",
                     const std::string& children = {}) const;
  /// The same with the SELECT as the whole source, such as "SELECT 1 AS id".
  void set_select(const std::string& select, const std::string& attributes = R"(key="id")",
                  const std::string& children = {}) const;
  /// The same with the database's table `s` as the source.
  void set_table_source(const std::string& attributes = R"(key="id")") const;

  /// Loads on that day of January 2026, and gives "inserted versioned overwritten closed
  /// unchanged".
  std::string load(int day, const Strings& flags = {}) const;
  /// The same for a load that must fail; gives its message.
  std::string refused_load(int day, int exit_code = 1) const;
  /// "columns|version|start|end" of each version, with January 2026 and midnights left out.
  Strings versions(const std::string& columns) const;
};

std::string xml_text(std::string_view text);
std::string january(int day);
/// "inserted versioned overwritten closed unchanged" of the first transform in a --json report.
std::string counts_in(const std::string& report);

}  // namespace dimsmith::test
