#include "pipeline/output.h"

#include "base/error.h"
#include "engine/conform.h"
#include "engine/sql.h"
#include "pipeline/load.h"
#include "transform/row_sql.h"

namespace dimsmith {
namespace {

/// Makes Nullable each column that holds a NULL.
void admit_nulls(Engine& engine, const std::string& select, const std::vector<Slot>& slots,
                 Schema& wanted) {
  const Strings tests = spell_each(
      slots, [](const Slot& slot) { return fmt::format("max(isNull({}))", slot.alias); });
  const TextRow found = engine.texts(fmt::format("SELECT {} FROM ({})", join(tests), select)).at(0);
  for (size_t i = 0; i < slots.size(); ++i) {
    if (found[i] != "1") continue;
    // An array cannot be NULL, so it is empty in versions older than its column.
    if (wanted[i].type.kind != Kind::Nested) wanted[i].type.nullable = true;
  }
}

Output read_dimension(Workspace& workspace, const Dimension& dimension, Versions versions) {
  Engine& engine = *workspace.engine;
  const DimensionTable table(dimension, workspace.project.connection(dimension.connection),
                             Access::Read);
  const Layout layout = Layout::as_recorded(table);
  std::vector<Slot> slots;
  Filter filter;
  if (versions == Versions::All) {
    slots = {layout.tk, layout.version, layout.start, layout.end};
  } else {
    filter.conditions = {layout.is_open()};
  }
  Schema wanted = columns_after(slots);
  for (Column& column : wanted) column.type.nullable = false;
  for (const Field& field : layout.fields) {
    slots.push_back(field);
    wanted.push_back({field.after.name, field.recorded.type});
    if (field.is_key) wanted.back().type.nullable = false;
  }

  const StoredRows rows = read_versions(engine, table.target(), layout, filter);
  const std::string select = RowSet{{}, rows.select}.only(slots).select;
  admit_nulls(engine, select, slots, wanted);
  Schema given = columns_after(slots);
  for (size_t i = 0; i < given.size(); ++i) given[i].type.nullable = true;
  return {rows.table, conformed(engine, select, given, wanted, Nulls::BecomeDefaults), wanted,
          spell_each(layout.key, [](const Field& field) { return field.after.name; })};
}

}  // namespace

Output read_output(Workspace& workspace, const Transform& transform, Versions versions) {
  if (transform.dimension) return read_dimension(workspace, *transform.dimension, versions);
  const Table& result = result_of(workspace, transform);
  return {result, "SELECT * FROM " + result.from, result.schema, {}};
}

}  // namespace dimsmith
