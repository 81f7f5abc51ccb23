#include "connectors/file/checked_cast.h"

#include "base/error.h"
#include "engine/conversion.h"
#include "engine/sql.h"

namespace dimsmith {

Table checked_cast(Engine& engine, const std::string& rows, const std::vector<CastColumn>& columns,
                   std::string_view place, std::string_view place_unit) {
  constexpr std::string_view kRefused = "a value does not fit its type";
  Schema schema;
  Strings values;
  Strings faults;
  Strings cases;
  for (const auto& [value, from, to] : columns) {
    const Conversion conversion = convert(value, from, to.type);
    const bool needs_value = !to.type.nullable && to.type.kind != Kind::Nested;
    values.push_back(needs_value ? fmt::format("assumeNotNull({})", conversion.value)
                                 : conversion.value);
    faults.push_back(sql::any_of(
        {from.nullable && !to.type.nullable ? "isNull(" + value + ")" : "", conversion.lossy}));
    if (!faults.back().empty()) {
      cases.push_back(fmt::format("{}, ({}, toString({}))", faults.back(), schema.size(), value));
    }
    schema.push_back(to);
  }
  const std::string any_fault = sql::any_of(faults);
  const std::string guard =
      any_fault.empty() ? "" : fmt::format(" WHERE NOT throwIf({}, '{}')", any_fault, kRefused);
  try {
    Table table =
        engine.materialize(fmt::format("SELECT * FROM (SELECT {} FROM {}{}) AS t({})", join(values),
                                       rows, guard, sql::names(names_of(schema))));
    table.schema = std::move(schema);
    return table;
  } catch (const Error& error) {
    if (!contains(error.what(), kRefused)) throw;
  }
  const TextRow fault =
      engine
          .texts(fmt::format("SELECT place, fault.1, fault.2 FROM (SELECT {} AS place, multiIf({}, "
                             "(-1, NULL)) AS fault FROM {}) WHERE fault.1 >= 0 LIMIT 1 SETTINGS "
                             "max_threads = 1, input_format_parquet_preserve_order = 1",
                             place, join(cases), rows))
          .at(0);
  const Column& column = schema.at(std::stoul(*fault[1]));
  fail("{} {}: column '{}' holds {}, which is not a valid {}", place_unit, *fault[0], column.name,
       fault[2] ? show_value(*fault[2]) : "NULL", column.type.name);
}

}  // namespace dimsmith
