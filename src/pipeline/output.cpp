#include "pipeline/output.h"

#include "base/error.h"
#include "connectors/table_ways.h"
#include "engine/conform.h"
#include "engine/sql.h"
#include "pipeline/load.h"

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

/// An adopted table may leave a first start or an open end NULL, which would fail every comparison.
std::string with_bounds(const Slot& slot, const Layout& layout) {
  if (slot.alias != layout.start.alias && slot.alias != layout.end.alias) return slot.alias;
  const std::string bound = sql::time(slot.alias == layout.start.alias ? kFirstStart : kOpenEnd);
  return fmt::format("ifNull({0}, {1}) AS {0}", slot.alias, sql::cast(bound, slot.after.type));
}

/// Another tool's version may end a little after the next one starts. Readers get it cut to fit.
std::string without_overlaps(const Layout& layout, const std::string& versions) {
  return fmt::format(
      "SELECT * REPLACE (if(next_start < finish AND start < next_start, {}, finish) AS finish) "
      "FROM (SELECT *, "
      "min(if(ifNull(start < finish, 1), start, NULL)) OVER (PARTITION BY {} ORDER BY start NULLS "
      "FIRST, tk "
      "ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING) AS next_start FROM ({}))",
      sql::cast("next_start", layout.end.after.type.with_nullable(true)), join(key_of(layout)),
      versions);
}

Output output_of(Engine& engine, const Layout& layout, StoredRows rows, Versions versions) {
  if (versions == Versions::All && layout.storing.converts)
    rows.select = without_overlaps(layout, rows.select);
  std::vector<Slot> slots;
  if (versions == Versions::All) slots = {layout.tk, layout.version, layout.start, layout.end};
  Schema wanted = columns_after(slots);
  for (Column& column : wanted) column.type.nullable = false;
  for (const Field& field : layout.fields) {
    slots.push_back(field);
    wanted.push_back({field.after.name, field.recorded.type});
    if (field.is_key) wanted.back().type.nullable = false;
  }

  const Strings values =
      spell_each(slots, [&](const Slot& slot) { return with_bounds(slot, layout); });
  const std::string select = fmt::format("SELECT {} FROM ({})", join(values), rows.select);
  admit_nulls(engine, select, slots, wanted);
  Schema given = columns_after(slots);
  for (Column& column : given) column.type.nullable = true;
  return {rows.table, conformed(engine, select, given, wanted, Nulls::BecomeDefaults), wanted,
          spell_each(layout.key, [](const Field& field) { return field.after.name; })};
}

Output read_dimension(Workspace& workspace, const Transform& transform, Versions versions) {
  Engine& engine = *workspace.engine;
  if (const auto found = workspace.planned.find(transform.name); found != workspace.planned.end()) {
    auto [layout, rows] = *found->second;
    if (versions == Versions::Open) {
      rows.select = fmt::format("SELECT * FROM ({}) WHERE ifNull({} >= {}, 1)", rows.select,
                                micros_of("finish", layout.end.after.type), layout.open_from());
    }
    return output_of(engine, layout, rows, versions);
  }
  const Dimension& dimension = transform.dimension.value();
  const DimensionTable table(dimension, workspace.project.connection(dimension.connection),
                             Access::Read);
  const Layout layout = Layout::as_recorded(table);
  const StoredRows rows = versions == Versions::Open
                              ? read_open_values(engine, table.target(), layout)
                              : read_versions(engine, table.target(), layout, {});
  Output output = output_of(engine, layout, rows, versions);
  output.load = table.newest_record().number;
  return output;
}

Table read_table(Workspace& workspace, const PlainTable& table) {
  const Connection& connection = workspace.project.connection(table.connection);
  const std::unique_ptr<Database> database = open_source(without_padding(connection));
  const std::string name = database->name(table.name);
  Engine& engine = *workspace.engine;
  const Table stored =
      engine.stage(*database->read(database->describe(name), name, connection.zone));
  // A table's columns allow NULL whether or not its source's did.
  std::vector<Slot> slots;
  Schema wanted = stored.schema;
  for (Column& column : wanted) {
    slots.push_back({sql::name(column.name)});
    column.type.nullable = false;
  }
  const std::string select = "SELECT * FROM " + stored.from;
  admit_nulls(engine, select, slots, wanted);
  Table rows =
      engine.materialize(conformed(engine, select, stored.schema, wanted, Nulls::BecomeDefaults));
  rows.schema = wanted;
  return rows;
}

}  // namespace

Output read_output(Workspace& workspace, const Transform& transform, Versions versions) {
  if (transform.dimension) return read_dimension(workspace, transform, versions);
  const bool is_stored = transform.table && !workspace.results.contains(transform.name);
  const Table result =
      is_stored ? read_table(workspace, *transform.table) : result_of(workspace, transform);
  return {result, "SELECT * FROM " + result.from, result.schema, {}};
}

}  // namespace dimsmith
