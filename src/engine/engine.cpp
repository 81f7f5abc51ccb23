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
  for (const TextRow& row : texts("DESCRIBE " + sql::subquery(with_definitions(select)))) {
    schema.push_back({row.at(0).value_or(""), Type::parse(row.at(1).value_or(""))});
  }
  return schema;
}

Table Engine::materialize_by_key(const std::string& select, const std::string& /*key*/,
                                 const std::function<std::string(const std::string&)>& work) {
  return materialize(work(sql::subquery(select)));
}

Strings Engine::query_tree(const std::string& select) {
  return spell_each(texts("EXPLAIN QUERY TREE " + with_definitions(select)),
                    [](const TextRow& row) { return row.at(0).value_or(""); });
}

void Engine::set(const std::map<std::string, std::string>& settings) {
  if (settings.empty()) return;
  execute("SET " + join(spell_each(settings, [](const auto& setting) {
            return sql::name(setting.first) + " = " + sql::text(setting.second);
          })));
}

void Engine::define(const std::string& name, const std::string& select) {
  execute("DROP TEMPORARY VIEW IF EXISTS " + sql::name(name));
  execute(fmt::format("CREATE TEMPORARY VIEW {} AS {}", sql::name(name), select));
}

}  // namespace dimsmith
