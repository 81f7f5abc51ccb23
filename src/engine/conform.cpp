#include "engine/conform.h"

#include "base/error.h"
#include "engine/conversion.h"
#include "engine/sql.h"

namespace dimsmith {

std::string conformed(Engine& engine, const std::string& select, const Schema& given,
                      const Schema& wanted, Nulls nulls) {
  Strings positions;
  for (size_t i = 0; i < given.size(); ++i) positions.push_back(fmt::format("v{}", i));
  const std::string from = sql::subquery(sql::renamed(select, positions));

  Strings values;
  Strings faults;
  for (size_t i = 0; i < wanted.size(); ++i) {
    const Type& to = wanted[i].type;
    const Column* column = find_named(given, wanted[i].name);
    const std::string& raw = positions.at(static_cast<size_t>(column - given.data()));
    const Conversion conversion = convert(raw, column->type, to);
    const std::string value =
        to.nullable ? conversion.value : "assumeNotNull(" + conversion.value + ")";
    values.push_back(fmt::format("{} AS w{}", column->type.sql() == to.sql() ? raw : value, i));
    const std::string fault = sql::any_of(
        {conversion.lossy, nulls == Nulls::AreRefused && column->type.nullable && !to.nullable
                               ? "isNull(" + raw + ")"
                               : ""});
    if (!fault.empty()) faults.push_back(fmt::format("{}, ({}, toString({}))", fault, i, raw));
  }
  if (!faults.empty()) {
    for (const TextRow& row :
         engine.texts(fmt::format("WITH multiIf({}, (-1, NULL)) AS found SELECT found.1, found.2 "
                                  "FROM {} WHERE found.1 >= 0 LIMIT 1",
                                  join(faults), from))) {
      const Column& column = wanted.at(std::stoul(row[0].value()));
      fail("column '{}' holds {}, which {} cannot hold exactly", column.name,
           show_value_or_null(row[1]), column.type.sql());
    }
  }
  return sql::renamed(fmt::format("SELECT {} FROM {}", join(values), from), names_of(wanted));
}

}  // namespace dimsmith
