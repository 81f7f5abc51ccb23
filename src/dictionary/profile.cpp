#include "dictionary/profile.h"

#include "base/error.h"
#include "dictionary/column_types.h"
#include "engine/hash.h"
#include "engine/sql.h"

namespace dimsmith {
namespace {

/// Old servers print the first day of 1970 as zeros, and cannot convert all of 2106.
std::string outside_narrow_range(const std::string& value, const Type& type) {
  const Micros unit = type.kind == Kind::Date ? kDay : kSecond;
  // In a type that is narrow already, that day is the usual stand-in for no value.
  const bool is_narrow = type.bits == (type.kind == Kind::Date ? 16 : 32);
  return fmt::format("toInt64({}) NOT BETWEEN {} AND {}", value, is_narrow ? 0 : kDay / unit,
                     midnight(2106, 1, 1) / unit - 1);
}

std::string has_wide_time(const Column& column, const DictionaryRows& rows) {
  const auto traits = rows.traits.find(column.name);
  const bool has_default = traits != rows.traits.end() && !traits->second.default_value.empty();
  return sql::any_of(
      {fmt::format("max({})", outside_narrow_range(sql::name(column.name), column.type)),
       has_default
           ? outside_narrow_range(
                 default_as(traits->second.default_value, column.type, column.type), column.type)
           : ""});
}

}  // namespace

Profile profile_rows(Engine& engine, const DictionaryRows& rows) {
  const std::string key = rows.integer_key() != nullptr ? sql::name(rows.key.front()) : "0";
  Strings measures = {"count()",
                      fmt::format("sum({})", hash_of(engine, {sql::names(names_of(rows.schema))})),
                      fmt::format("min({}) < 0", key), fmt::format("max({})", key)};
  const size_t first_time = measures.size();
  Strings times;
  for (const Column& column : rows.schema) {
    if (column.type.kind != Kind::Date && column.type.kind != Kind::DateTime) continue;
    times.push_back(column.name);
    measures.push_back(has_wide_time(column, rows));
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

}  // namespace dimsmith
