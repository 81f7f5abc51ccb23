#include "connectors/declared_types.h"

#include "base/error.h"
#include "engine/sql.h"

namespace dimsmith {

Schema declared_types(Engine& engine, const std::vector<DeclaredColumn>& columns) {
  Schema schema;
  for (const DeclaredColumn& column : columns) {
    try {
      const std::string select =
          fmt::format("SELECT defaultValueOfTypeName({})", sql::text(column.type));
      schema.push_back({column.name, engine.describe(select).at(0).type});
    } catch (const Error& error) {
      fail_usage("{}: bad type for column '{}': {}", column.origin, column.name, error.what());
    }
  }
  return schema;
}

}  // namespace dimsmith
