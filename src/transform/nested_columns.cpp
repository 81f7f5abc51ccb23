#include "transform/nested_columns.h"

#include <algorithm>
#include <map>

#include "connectors/clickhouse/server_table.h"
#include "connectors/kafka/shape.h"
#include "engine/sql.h"

namespace dimsmith {

using kafka::Shape;

StoredColumns nested_columns(const StoredColumns& columns) {
  std::map<std::string, std::vector<Shape>> records;
  for (const StoredColumn& column : columns) {
    const size_t dot = column.name.find('.');
    const Shape shape = Shape::of(column.type);
    if (dot == std::string::npos || column.generated || shape.form != Shape::Form::Array) continue;
    records[column.name.substr(0, dot)].push_back(
        Shape(shape.children[0]).named(column.name.substr(dot + 1)));
  }
  StoredColumns nested;
  for (const auto& [name, fields] : records) {
    if (find_named(columns, name) != nullptr) continue;
    nested.push_back(
        clickhouse::column_for({name, Shape::array(Shape::record(fields)).natural_type()}));
  }
  return nested;
}

Input with_flat_arrays(Input input, const StoredColumns& nested) {
  Schema columns = input.schema;
  Strings values = spell_each(names_of(columns), sql::name);
  for (const Column& whole : input.schema) {
    if (find_named(nested, whole.name) == nullptr) continue;
    const Shape array = Shape::of(whole.type);
    if (array.form != Shape::Form::Array || array.children[0].form != Shape::Form::Record) continue;
    const auto place = std::ranges::find(columns, whole.name, &Column::name) - columns.begin();
    columns.erase(columns.begin() + place);
    values.erase(values.begin() + place);
    for (const Shape& field : array.children[0].children) {
      const Column part{whole.name + "." + field.name, Shape::array(field).natural_type()};
      const std::string value =
          fmt::format("tupleElement({}, {})", sql::name(whole.name), sql::text(field.name));
      if (const Column* flat = find_named(columns, part.name)) {
        std::string& given = values[static_cast<size_t>(flat - columns.data())];
        given = sql::cast(fmt::format("arrayConcat({}, {})", given, value), flat->type);
      } else {
        columns.push_back(part);
        values.push_back(value);
      }
    }
  }
  if (columns == input.schema) return input;
  input.select = sql::renamed(fmt::format("SELECT {} FROM ({})", join(values), input.select),
                              names_of(columns));
  input.schema = input.storage.schema = columns;
  input.storage.from = sql::subquery(input.select);
  return input;
}

}  // namespace dimsmith
