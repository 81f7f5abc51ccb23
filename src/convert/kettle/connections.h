#pragma once

#include <map>
#include <string>
#include <vector>

#include "convert/kettle/variables.h"

namespace dimsmith::kettle {

/// A Kettle connection that has become one of the project.
struct Link {
  std::string name;    ///< For a `connection` attribute.
  std::string scheme;  ///< "mysql", "postgresql", "sqlite", "clickhouse", or "odbc" (read only).
  std::string type;    ///< Kettle's: "MYSQL", "GENERIC"...
  std::string zone;    ///< The connection's `timezone`.
  /// Kettle's, such as SUPPORTS_BOOLEAN_DATA_TYPE.
  std::map<std::string, std::string> attributes;

  bool is_on(const std::string& attribute) const;
  /// The name that a table or column has in the database, when a step spells it so. Kettle quotes
  /// few names, and PostgreSQL folds the others.
  std::string stored_name(const std::string& spelled) const;
};

/// The connections of one Kettle file, and those of shared.xml, which beat them.
class Connections {
 public:
  Connections(const Xml& root, Scope scope, NewProject& project);

  /// Adds the connection to the project. With a `schema` (Kettle's text), it is one of its own
  /// whose tables are that schema's. Throws for one that cannot be translated.
  Link use(const std::string& name, const std::string& schema = "") const;

 private:
  std::vector<Xml> connections_;
  Scope scope_;
  NewProject* project_;
};

}  // namespace dimsmith::kettle
