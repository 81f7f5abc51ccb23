#include "dictionary/profile.h"

#include "base/error.h"
#include "engine/sql.h"

namespace dimsmith {
namespace {

/// Old servers print the first day of 1970 as zeros, and cannot convert all of 2106.
std::string outside_narrow_range(const Column& column) {
  const Micros unit = column.type.kind == Kind::Date ? kDay : kSecond;
  return fmt::format("toInt64({}) NOT BETWEEN {} AND {}", sql::name(column.name),
                     midnight(1970, 1, 2) / unit, midnight(2106, 1, 1) / unit - 1);
}

}  // namespace

const Column* DictionaryRows::integer_key() const {
  const Column* column = key.size() == 1 ? find_named(schema, key.front()) : nullptr;
  return column != nullptr && column->type.kind == Kind::Integer ? column : nullptr;
}

Profile profile_rows(Engine& engine, const DictionaryRows& rows) {
  const std::string key = rows.integer_key() != nullptr ? sql::name(rows.key.front()) : "0";
  Strings measures = {"count()",
                      fmt::format("sum(xxh3_128(tuple({})))", sql::names(names_of(rows.schema))),
                      fmt::format("min({}) < 0", key), fmt::format("max({})", key)};
  const size_t first_time = measures.size();
  Strings times;
  for (const Column& column : rows.schema) {
    if (column.type.kind != Kind::Date && column.type.kind != Kind::DateTime) continue;
    times.push_back(column.name);
    measures.push_back(fmt::format("max({})", outside_narrow_range(column)));
  }
  const TextRow found =
      engine.texts(fmt::format("SELECT {} FROM {}", join(measures), sql::subquery(rows.select)))
          .at(0);
  const auto number = [&](size_t at) {
    return parse_number<uint64_t>(found.at(at).value_or("")).value_or(0);
  };
  Profile profile{.rows = number(0),
                  .digest = found.at(1).value_or(""),
                  .has_negative_key = number(2) != 0,
                  .largest_key = number(3)};
  for (size_t i = 0; i < times.size(); ++i) {
    if (number(first_time + i) != 0) profile.wide_times.push_back(times[i]);
  }
  return profile;
}

void require_unique_keys(Engine& engine, const DictionaryRows& rows) {
  const std::string has_null = sql::any_of(
      spell_each(rows.key, [](const std::string& name) { return sql::name(name) + " IS NULL"; }));
  const std::vector<TextRow> bad = engine.texts(
      fmt::format("SELECT toString(tuple({0})) FROM {1} GROUP BY {0} HAVING count() > 1 OR {2} "
                  "ORDER BY {0} LIMIT 5",
                  sql::names(rows.key), sql::subquery(rows.select), has_null));
  if (bad.empty()) return;
  fail("the key ({}) is repeated or NULL: {}", join(rows.key),
       join(spell_each(bad, [](const TextRow& row) { return row.at(0).value_or(""); })));
}

}  // namespace dimsmith
