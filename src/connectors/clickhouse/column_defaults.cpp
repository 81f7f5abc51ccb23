#include "connectors/clickhouse/column_defaults.h"

#include "connectors/clickhouse/client.h"
#include "engine/sql.h"

namespace dimsmith::clickhouse {

ColumnDefaults column_defaults(const Connection& connection, const std::string& table) {
  ColumnDefaults defaults;
  for (Record& column : Client(connection).records("DESCRIBE TABLE " + sql::name(table))) {
    if (column["default_type"] == "DEFAULT")
      defaults.push_back({column["name"], column["default_expression"]});
  }
  return defaults;
}

}  // namespace dimsmith::clickhouse
