#include "convert/kettle/steps/warehouse.h"

#include <algorithm>

#include "data/schema.h"

namespace dimsmith::kettle {
namespace {

std::string listed(const std::vector<Field>& columns) { return literally(join(names_of(columns))); }

/// As MySQL compares any text, or PostgreSQL a char(n).
std::string loosely(const Field& field, const Link& link) {
  const std::string text = fmt::format("trimRight(toString({}))", field.sql);
  return link.scheme == "mysql" ? fmt::format("lowerUTF8({})", text) : text;
}

}  // namespace

Warehouse::Warehouse(const Step& step, const std::string& prefix)
    : step_(step),
      link_(step.connection(step.xml.text(prefix + "schema"))),
      table_(link_.stored_name(step.pasted(prefix + "table"))) {
  if (table_.empty()) fail("it names no table");
}

std::string Warehouse::column(const std::string& spelled) const {
  if (trim(spelled).empty()) fail("it leaves a column of table {} unnamed", show_value(table_));
  return link_.stored_name(spelled);
}

Field Warehouse::bind(const Stream& rows, const std::string& field,
                      const std::string& spelled_column) const {
  Field bound = rows.field(field);
  bound.name = column(spelled_column);
  bound.ignores_case = false;
  // MySQL's driver sends a boolean as a number, also to a text column.
  if (bound.type == ValueType::Boolean && link_.scheme == "mysql" &&
      link_.is_on("SUPPORTS_BOOLEAN_DATA_TYPE")) {
    bound.sql = fmt::format("toInt8({})", bound.sql);
    bound.type = ValueType::Integer;
  }
  return bound;
}

std::vector<Field> Warehouse::keys_of(const Stream& rows, const std::vector<Xml>& keys) const {
  if (keys.empty()) fail("it has no key");
  std::vector<Field> bound;
  for (const Xml& key : keys) {
    const std::string condition(trim(key.text("condition")));
    if (condition.empty() || condition == "=") {
      add_column(bound, bind(rows, key.text("name"), key.text("field")));
    } else {
      step_.refuse(fmt::format("the condition {} on the key {} is not supported; only = is",
                               show_value(condition), show_value(key.text("field"))));
    }
  }
  return bound;
}

std::string Warehouse::load(const Stream& rows, const std::vector<Field>& columns,
                            Tag target) const {
  if (link_.scheme == "odbc") {
    fail("its table is in a database of type {}, which dimsmith can only read", link_.type);
  }
  target.attributes.insert(
      target.attributes.begin(),
      {{"connection", link_.name}, {target.name == "table" ? "name" : "table", literally(table_)}});
  target.set("values", "convert").set("empty", "null");
  if (target.name == "table" && link_.scheme == "mysql") target.set("engine", "InnoDB");
  return step_.load(rows, columns, std::move(target), table_);
}

std::string Warehouse::upsert(const Stream& rows, const std::vector<Field>& keys,
                              const std::vector<Field>& updated,
                              const std::vector<Field>& insert_only,
                              const std::string& technical_key) const {
  std::vector<Field> columns = keys;
  for (const Field& column : updated) add_column(columns, column);
  for (const Field& column : insert_only) add_column(columns, column);
  return load(rows, columns,
              {"table",
               {{"mode", "upsert"},
                {"key", listed(keys)},
                {"technical-key", literally(technical_key)},
                {"insert-only", listed(insert_only)}}});
}

/// What was just loaded has each key, so there a miss can only be the collation's doing.
Stream Warehouse::loosely_compared_rows(const Search& search) const {
  if (!search.loaded.attributes.empty()) return step_.read(search.loaded, table_);
  if (link_.scheme != "mysql") return step_.read_table(link_, table_);
  Strings tests;
  for (const Field& key : search.keys) {
    if (!is_hardly_text(key))
      tests.push_back(fmt::format("UPPER({0}) = LOWER({0})", enclose(key.name, '`')));
  }
  const std::string query =
      fmt::format("SELECT * FROM {} WHERE {}", enclose(table_, '`'), join(tests, " AND "));
  return step_.read({.attributes = {{"connection", link_.name}, {"query", literally(query)}}},
                    table_ + "_any_case");
}

std::vector<Value> Warehouse::look_up(Stream& rows, const Search& search,
                                      const Strings& columns) const {
  const auto join_with = [&](const Stream& table, bool is_loose) {
    return rows.join(Plan::Join::AnyLookup, table, [&](const Stream& right) {
      Strings conditions;
      for (Field key : search.keys) {
        Field stored = right.field(key.name);
        if (is_loose && !is_hardly_text(key)) {
          stored.sql = loosely(stored, link_);
          key.sql = loosely(key, link_);
        } else if (link_.scheme == "postgresql" && key.type == ValueType::Unknown &&
                   is_hardly_text(key)) {
          for (Field* side : {&stored, &key}) side->sql = fmt::format("unpadded({})", side->sql);
        }
        conditions.push_back(search.nulls_match ? same(key, stored) : key.sql + " = " + stored.sql);
      }
      if (search.also) conditions.push_back(search.also(right));
      return join(conditions, " AND ");
    });
  };
  const Stream exact =
      join_with(search.loaded.attributes.empty() ? step_.read_table(link_, table_)
                                                 : step_.read(search.loaded, table_),
                false);
  std::vector<Value> values;
  for (const std::string& name : columns) values.push_back(exact.field(name));
  if (!has({"mysql", "postgresql"}, link_.scheme) ||
      std::ranges::all_of(search.keys, is_hardly_text))
    return values;

  const Stream loose = join_with(loosely_compared_rows(search), true);
  const std::string found = values.front().sql;
  for (size_t i = 0; i < values.size(); ++i) {
    const std::string other = loose.field(columns[i]).sql;
    values[i].sql = i == 0 ? fmt::format("ifNull({}, {})", found, other)
                           : fmt::format("if({} IS NULL, {}, {})", found, other, values[i].sql);
  }
  return values;
}

void add_column(std::vector<Field>& columns, const Field& column) {
  const Field* earlier = find_named(columns, column.name);
  if (earlier == nullptr) {
    columns.push_back(column);
  } else if (earlier->sql != column.sql) {
    fail("two fields go into the column {}", show_value(column.name));
  }
}

std::string failing_if(const Step& step, const std::string& value, const std::string& condition,
                       const std::string& reason) {
  return fmt::format("{} + throwIf({}, {})", value, condition,
                     text_literal(fmt::format("{}: {}", step.name, reason)));
}

}  // namespace dimsmith::kettle
