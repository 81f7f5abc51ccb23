#pragma once

#include <map>
#include <optional>
#include <string>

#include "connectors/database.h"
#include "engine/engine.h"
#include "project/project.h"

namespace dimsmith {

/// The values of a transform's <variable>s.
class QueriedValues {
 public:
  /// Runs their queries, each on a connection that it closes again. Throws unless each gives one
  /// row. If one names the transform's own table, which is missing, that table counts as empty.
  QueriedValues(Engine& engine, const Project& project, const Transform& transform);

  /// The same source with the values in its SQL. `database` is open on `connection`, the source's.
  Source filled(Source source, Database& database, const Connection& connection) const;

 private:
  struct Value {
    std::optional<std::string> text;  ///< A date-time's is in UTC.
    Type type;
  };

  std::map<std::string, Value> values_;
};

}  // namespace dimsmith
