#include "transform/increment.h"

#include <algorithm>

#include "base/digest.h"
#include "base/error.h"
#include "engine/conversion.h"
#include "engine/sql.h"
#include "transform/change_column.h"
#include "transform/database_reader.h"
#include "transform/row_wise.h"

namespace dimsmith {
namespace {

using Mode = PlainTable::Mode;

/// Numbers are handed out in order, but not committed in order.
constexpr uint64_t kStepsBack = 1000;

/// Tells apart all that make different rows of one table. An upsert fills a new column in old rows.
int64_t reader_of(const Transform& transform, const Source& source, const Connection& from,
                  const Schema& columns) {
  Strings parts = {transform.name,    from.account(), from.database,
                   from.schema,       source.table,   source.where.render(sql::text),
                   source.incremental};
  if (transform.table->mode == Mode::Upsert)
    parts.insert(parts.end(), {transform.select.render(sql::text),
                               join(source.columns.empty() ? names_of(columns) : source.columns)});
  return std::stoll(sha256_hex(join(parts, "\n")).substr(0, 15), nullptr, 16);
}

}  // namespace

const Source* source_of_increments(Engine& engine, const Transform& transform) {
  const PlainTable& table = transform.table.value();
  const auto is_incremental = [](const Source& source) { return !source.incremental.empty(); };
  const auto source = std::ranges::find_if(transform.sources, is_incremental);
  if (table.mode == Mode::Replace || source == transform.sources.end()) return nullptr;
  std::string obstacle;
  if (source->incremental == "*") {
    obstacle = "'incremental' must name a column";
  } else if (!table.before.empty()) {
    obstacle = "it cannot have <before>, which might delete rows that will not come again";
  } else if (std::ranges::count_if(transform.sources, is_incremental) > 1) {
    obstacle = "only one source can be incremental";
  } else if (!is_row_wise(engine, transform, *source)) {
    obstacle = fmt::format(
        "its SELECT must begin FROM {} and take each row by itself: no subquery, aggregate, "
        "DISTINCT, window, LIMIT, or RIGHT or FULL JOIN",
        source->name);
  }
  if (table.mode == Mode::Upsert)
    return obstacle.empty() && transform.sources.size() == 1 ? &*source : nullptr;
  if (!obstacle.empty())
    fail_usage("{}: an incremental append sees only new rows, so {}", table.origin, obstacle);
  return &*source;
}

Increment::Increment(Engine& engine, const Transform& transform, Source& source, Database& database,
                     const Connection& from, Connection to, bool full)
    : table_(transform.table.value()),
      to_(std::move(to)),
      is_padded_(from.keeps_padding || to_.keeps_padding) {
  if (from.scheme == "odbc") fail_usage("'incremental' cannot go with a connection to odbc");
  const std::string relation = database.name(source.table);
  const Schema columns = describe_source(database, relation, source.columns);
  const ChangeColumn changes(database, from, source, columns, kStepsBack);
  if (table_.mode == Mode::Append) {
    identity_ =
        table_.key.empty() ? names_of(key_of_source(database, source, columns)) : table_.key;
    identity_.push_back(changes.column().name);
  }
  position_.reader = reader_of(transform, source, from, columns);
  const Copy copy(engine, table_, to_, {.access = Access::Read});
  std::optional<int64_t> reached;
  if (!full && table_has_rows(copy))
    reached = parse_number<int64_t>(copy.position_of(position_.reader));
  // Asked before the rows are read, it can only be too low.
  const std::optional<int64_t> highest = changes.highest(relation);
  // A source that was restored counts on from a lower number. Its clock does not go back.
  if (!changes.is_time() && highest && highest < reached) reached.reset();
  if (const auto next = std::max(reached, highest)) position_.value = std::to_string(*next);
  source.incremental.clear();
  if (!reached) return;
  is_partial_ = true;

  std::vector<SqlText::Piece>& where = source.where.pieces;
  if (!where.empty()) where.push_back({"\n) AND ("});
  where.insert(where.begin(), {"("});
  where.push_back({changes.since(*reached) + ")"});
}

bool Increment::table_has_rows(const Copy& copy) const {
  if (!copy.columns()) return false;
  const std::unique_ptr<Database> target = open_source(to_);
  const std::string count =
      fmt::format("(SELECT count(*) AS n FROM (SELECT 1 AS one FROM {} LIMIT 1) a) q",
                  target->name(table_.name));
  return read_as_text(*target->read({{"n", Type::integer(64, false)}}, count, {})).at(0).at(0) !=
         "0";
}

bool Increment::begin(Copy& copy) const {
  if (table_.mode == Mode::Append) copy.require_readable();
  const bool has_rows = table_has_rows(copy);
  if (is_partial_ && !has_rows)
    fail("table '{}' was emptied during this run; the next will copy all rows", table_.name);
  copy.set_position({position_.reader, position_.value, !has_rows});
  return has_rows && table_.mode == Mode::Append;
}

void Increment::require_identity(const Schema& selected) const {
  for (const std::string& name : identity_) {
    if (find_named(selected, name) != nullptr) continue;
    fail_usage(
        "{}: an incremental append finds its rows again by their key and the incremental column, "
        "so it must copy '{}'",
        table_.origin, name);
  }
}

/// A condition that each row of the table meets whose incremental column one of `rows` has.
std::string Increment::window_of_table(Engine& engine, const Table& rows, Database& target,
                                       const Column& stored) const {
  const Column& column = *find_named(rows.schema, identity_.back());
  const bool are_times = stored.type.is_time() && column.type.is_time();
  if (!are_times && !(stored.type.is_exact_number() && column.type.is_exact_number())) return {};
  const std::string lowest = fmt::format("minOrNull({})", sql::name(column.name));
  const std::optional<std::string> value =
      engine
          .texts(fmt::format("SELECT {} FROM {}",
                             are_times ? "toDateTime64(" + lowest + ", 6, 'UTC')" : lowest,
                             rows.from))
          .at(0)
          .at(0);
  const std::string name = target.name(stored.name);
  std::string window;
  if (value && are_times) {
    const Micros instant = parse_time(*value).value();
    // The clock may be put back, and a date belongs to no zone.
    const bool are_exact =
        stored.type.kind == column.type.kind && (stored.type.has_zone || to_.zone.is_utc());
    window = target.at_or_after(stored, floor_to(instant, kSecond) - (are_exact ? 0 : 2 * kDay));
  } else if (value) {
    window = name + " >= " + *value;
  }
  return sql::any_of({window, stored.type.nullable || !value ? name + " IS NULL" : ""});
}

Table Increment::without_present(Engine& engine, const Table& rows) const {
  if (rows.rows == 0) return rows;
  const std::unique_ptr<Database> target = open_source(to_);
  const std::string relation = target->name(table_.name);
  const Schema all = target->describe(relation);
  Schema stored;
  Strings ours;
  Strings theirs;
  for (const std::string& name : identity_) {
    const Column* column = find_named(all, name);
    if (column == nullptr)
      fail("table '{}' has rows but no column '{}', so it cannot tell which of the source's it has",
           table_.name, name);
    if (!has(names_of(stored), column->name)) stored.push_back(*column);
    const Column& selected = *find_named(rows.schema, name);
    ours.push_back(convert(sql::name(selected.name), selected.type, selected.type).value);
    theirs.push_back(convert(sql::name(column->name), column->type, selected.type).value);
    if (!is_padded_ || selected.type.kind != Kind::String) continue;
    for (Strings* side : {&ours, &theirs})
      side->back() = fmt::format("trimRight({})", side->back());
  }
  const std::string window =
      window_of_table(engine, rows, *target, *find_named(all, identity_.back()));
  const Table present = engine.stage(*target->read(stored, filtered(relation, {window}), to_.zone));
  // As text, NULL equals NULL.
  Table fresh = engine.materialize(fmt::format(
      "SELECT * FROM {} WHERE toString(tuple({})) NOT IN (SELECT toString(tuple({})) FROM {})",
      rows.from, join(ours), join(theirs), present.from));
  fresh.schema = rows.schema;
  return fresh;
}

}  // namespace dimsmith
