#include "engine/engine.h"

#include "base/error.h"
#include "engine/sql.h"

namespace dimsmith {

std::vector<TextRow> Engine::texts(const std::string& sql) {
  return sql::parse_tab_separated(run(sql, "TabSeparated"));
}

uint64_t Engine::count(const std::string& select) {
  return std::stoull(run("SELECT count() FROM " + sql::subquery(select), "TabSeparated"));
}

Schema Engine::describe(const std::string& select) {
  Schema schema;
  for (const TextRow& row : texts("DESCRIBE " + sql::subquery(select))) {
    schema.push_back({row.at(0).value_or(""), Type::parse(row.at(1).value_or(""))});
  }
  return schema;
}

void Engine::define(const std::string& name, const std::string& select) {
  execute("DROP TEMPORARY VIEW IF EXISTS " + sql::name(name));
  execute(fmt::format("CREATE TEMPORARY VIEW {} AS {}", sql::name(name), select));
}

}  // namespace dimsmith
