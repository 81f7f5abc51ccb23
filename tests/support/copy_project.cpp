#include "support/copy_project.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/digest.h"
#include "connectors/clickhouse/client.h"
#include "connectors/registry.h"
#include "engine/sql.h"
#include "support/clickhouse_server.h"

namespace dimsmith::test {

AnyDatabase::AnyDatabase(std::optional<System> system) {
  if (system) {
    connection_ = sql_.emplace(*system).connection();
    return;
  }
  connection_ = ClickHouseServer::recent().connection();
  connection_.database = "copy_" + random_hex(4);
  ClickHouseServer::recent().query("CREATE DATABASE " + connection_.database);
}

void AnyDatabase::execute(const Strings& statements) const {
  if (sql_) return sql_->execute(statements);
  for (const std::string& statement : statements) clickhouse::Client(connection_).run(statement);
}

Strings AnyDatabase::lines(const std::string& select) const {
  if (sql_) return sql_->lines(select);
  return spell_each(
      sql::parse_tab_separated(clickhouse::Client(connection_).run(select)),
      [](const TextRow& row) {
        return join(spell_each(row, [](const auto& value) { return value.value_or("NULL"); }), "|");
      });
}

void AnyDatabase::create(const std::string& table, const std::string& columns) const {
  execute({fmt::format("CREATE TABLE {} ({}){}", table, columns,
                       sql_ ? "" : " ENGINE = MergeTree ORDER BY tuple()")});
}

std::string AnyDatabase::tables() const {
  Strings names = names_of(open_source(connection_)->tables());
  std::erase(names, "dimsmith_loads");
  return join(names);
}

CopyProject::CopyProject(std::optional<System> source, std::optional<System> target)
    : from(source), to(target) {
  connect(from.connection(), to.connection());
}

void CopyProject::connect(const Connection& source, const Connection& target) const {
  write("dimsmith.xml", "<project>" + TestDatabase::xml(source, "from") +
                            TestDatabase::xml(target, "to") + "</project>");
}

void CopyProject::set_copy(const std::string& attributes, const std::string& children,
                           const std::string& source) const {
  write(
      "transforms/t.xml",
      fmt::format(
          R"(<transform><source name="s" connection="from" {}/><table connection="to" {}>{}</table></transform>)",
          source, attributes, children));
}

std::string CopyProject::copy(const Strings& flags) const {
  Strings arguments = {"load", "--json"};
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  const nlohmann::json report = nlohmann::json::parse(succeed(arguments)).at("transforms").at(0);
  return join(spell_each(Strings{"read", "inserted", "overwritten", "rejected"},
                         [&](const std::string& key) { return report.at(key).dump(); }),
              " ");
}

}  // namespace dimsmith::test
