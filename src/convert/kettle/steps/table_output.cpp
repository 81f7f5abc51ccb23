#include "convert/kettle/steps/steps.h"
#include "convert/kettle/steps/warehouse.h"

namespace dimsmith::kettle {

void table_output(Step& step) {
  step.refuse_if_set(
      step.xml, {"ignore_errors", "partitioning_enabled", "tablename_in_field", "return_keys"});
  const Stream rows = step.input();
  step.output(rows);
  if (step.xml.flag("tablename_in_field")) return;
  const Warehouse table(step);
  std::vector<Field> columns;
  if (step.xml.flag("specify_fields")) {
    for (const Xml& field : step.xml.all("fields/field"))
      add_column(columns, table.bind(rows, field.text("stream_name"), field.text("column_name")));
    if (columns.empty()) fail("it has specify_fields, and lists none");
  } else if (!rows.is_open()) {
    for (const Field& field : rows.fields())
      columns.push_back(table.bind(rows, field.name, field.name));
  }
  table.load(rows, columns,
             {"table", {{"mode", step.xml.flag("truncate") ? "replace" : "append"}}});
}

}  // namespace dimsmith::kettle
