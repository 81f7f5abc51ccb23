#include "convert/table_project.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "connectors/registry.h"
#include "convert/new_project.h"
#include "data/row_cursor.h"
#include "engine/sql.h"

namespace dimsmith {
namespace {

/// Empty if it holds an expression. It need not be unique, but a load refuses a key that repeats.
Strings clickhouse_primary_key(Database& database, const std::string& table,
                               const Strings& columns) {
  const std::string select =
      "SELECT primary_key FROM system.tables WHERE database = currentDatabase() AND name = " +
      database.text(table);
  Strings key;
  for (const TextRow& row : read_as_text(*database.run(select, {}).rows)) {
    for (const std::string& part : split(row.at(0).value_or(""), ',')) {
      if (!has(columns, key.emplace_back(replace_all(trim(part), "`", "")))) return {};
    }
  }
  return key;
}

}  // namespace

TableProject::TableProject(const Connection& connection, std::string table, Strings key)
    : table_(std::move(table)), key_(std::move(key)), name_(plain_name(table_, "table")) {
  const std::unique_ptr<Database> database = open_source(connection);
  if (const Strings tables = names_of(database->tables()); !has(tables, table_)) {
    fail("{} has no table {}{}", label_of(connection), show_value(table_),
         did_you_mean(table_, tables));
  }
  columns_ = names_of(database->describe(database->name(table_)));
  const bool on_clickhouse = connection.scheme == "clickhouse";
  if (key_.empty()) {
    key_ = on_clickhouse ? clickhouse_primary_key(*database, table_, columns_)
                         : database->primary_key(table_);
  }
  if (key_.empty()) {
    fail("table {} has no primary key of plain columns; give --key, with some of: {}",
         show_value(table_), join(columns_));
  }
  for (const std::string& column : key_) {
    if (contains(column, ",")) fail("the key's column {} has a comma", show_value(column));
    if (has(columns_, column)) continue;
    fail("table {} has no column {} for the key{}", show_value(table_), show_value(column),
         did_you_mean(column, columns_));
  }
  // There, a dictionary and a table cannot share a name.
  current_ = on_clickhouse ? name_ + "_current" : name_;
  history_ = name_ + "_history";
}

std::string TableProject::technical_name(std::string wish) const {
  const auto is_wish = [&](const std::string& each) { return equals_ignoring_case(each, wish); };
  while (std::ranges::any_of(columns_, is_wish)) wish.insert(0, "dim_");
  return wish;
}

std::map<std::string, std::string> TableProject::files(const std::string& connection,
                                                       const std::string& source) const {
  const Tag table{"source",
                  {{"name", name_}, {"connection", connection}, {"table", literally(table_)}}};
  Tag dimension{"dimension", {{"table", "d_" + name_}, {"key", literally(join(key_, ","))}}};
  dimension.comments = {"Without a connection, this table is in the SQLite file warehouse.db."};
  constexpr std::array<std::pair<const char*, const char*>, 4> kTechnical = {
      {{"technical-key", "tk"},
       {"version", "version"},
       {"start", "time_start"},
       {"end", "time_end"}}};
  for (const auto& [attribute, usual] : kTechnical) {
    if (technical_name(usual) != usual) dimension.set(attribute, technical_name(usual));
  }
  const auto dictionary = [&](const std::string& rows) {
    return to_xml({"dictionary", {{"from", name_}, {"rows", rows}, {"source", source}}});
  };
  return {{"transforms/" + name_ + ".xml",
           to_xml({.name = "transform", .children = {table, dimension}})},
          {"dictionaries/" + current_ + ".xml", dictionary("")},
          {"dictionaries/" + history_ + ".xml", dictionary("history")}};
}

std::string TableProject::sample_lookup() const {
  const auto other =
      std::ranges::find_if(columns_, [&](const std::string& name) { return !has(key_, name); });
  const std::string key = join(spell_each(key_, [](const std::string& name) {
    return plain_name(name, "") == name ? name : sql::name(name);
  }));
  return fmt::format("SELECT {}, dictGet({}, {}, {}, now()) FROM dictionary({}) LIMIT 3", key,
                     sql::text(history_),
                     sql::text(other == columns_.end() ? technical_name("version") : *other),
                     key_.size() > 1 ? "(" + key + ")" : key, sql::text(current_));
}

}  // namespace dimsmith
