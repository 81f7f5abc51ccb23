#include "connectors/clickhouse/table_draft.h"

#include <algorithm>

#include "base/error.h"
#include "connectors/clickhouse/native_rows.h"
#include "connectors/clickhouse/plain_columns.h"
#include "data/function_stream.h"
#include "engine/sql.h"

namespace dimsmith::clickhouse {
namespace {

/// A smaller partition is copied about as fast as it is masked, and that leaves it in one part.
constexpr uint64_t kSmallBytes = uint64_t{8} << 20U;
/// Readers pay for hidden rows, so no more than one in so many stays.
constexpr uint64_t kRowsPerHidden = 10;

uint64_t number_in(const TextRow& row, size_t column) {
  return std::stoull(row.at(column).value_or("0"));
}

std::string is_true(const std::string& condition) {
  return fmt::format("ifNull({}, 0)", condition.empty() ? "0" : condition);
}

/// With a comma before it, or empty for a date-time type in the server's zone.
std::string zone_in(const std::string& type) {
  const size_t start = type.find('\'');
  return start == std::string::npos ? "" : ", " + type.substr(start, type.rfind('\'') + 1 - start);
}

/// Those that hold values. MATERIALIZED ones may not be computable again.
Strings stored_names(const ServerTable& table) {
  Strings names;
  for (const StoredColumn& column : table.columns().value()) {
    if (!column.generated || column.has_default) names.push_back(column.name);
  }
  return names;
}

/// Each part of a mutation takes a slot in the server's pool, and one that finds none waits for up
/// to a second. So the parts that loads have added become one. The table must not be merging.
void fold_small_parts(const ServerTable& table) {
  constexpr size_t kFewParts = 3;
  const std::vector<TextRow> parts =
      table.rows(fmt::format("SELECT name, sum(rows) OVER (ORDER BY rows, name) * 5 <= sum(rows) "
                             "OVER () FROM system.parts WHERE {} AND active",
                             table.is_named_by("table")));
  Strings small;
  for (const TextRow& part : parts) {
    if (part.at(1) == "1") small.push_back(sql::text(part.at(0).value()));
  }
  if (parts.size() <= kFewParts || small.size() < 2) return;
  table.run(fmt::format("INSERT INTO {0} ({1}) SELECT {1} FROM {0} WHERE _part IN ({2})",
                        table.name(), sql::names(stored_names(table)), join(small)));
  table.run(fmt::format("ALTER TABLE {} DROP PART {}", table.name(), join(small, ", DROP PART ")));
}

}  // namespace

ServerTable to_be_made(const ServerTable& neighbour, const TableName& table,
                       const Evolution& evolution) {
  PlainTable rules{.name = table.name, .order_by = sql::names(evolution.primary_key)};
  if (evolution.active)
    rules.partition_by = condition_sql(*evolution.active, evolution.active->column.type);
  if (!table.owner_column.empty()) rules.partition_by = sql::name(table.owner_column);
  return neighbour.beside(std::move(rules));
}

Evolution as_declared(Evolution evolution) {
  for (StoredColumn& column : evolution.added) column = as_declared(column);
  for (auto& [from, to] : evolution.changed) {
    if (from.type.kind == Kind::DateTime && to.type.kind == Kind::DateTime)
      to.declared = replace_all(to.declared, ", 'UTC'", zone_in(from.declared));
    to = as_declared(to);
  }
  return evolution;
}

Strings alterations(const ServerTable& table, const std::string& name, const Evolution& evolution) {
  Strings statements;
  Evolution rest = evolution;
  for (const auto& [from, to] : rest.changed) {
    if (from.name == to.name) continue;
    statements.push_back(fmt::format("ALTER TABLE {} RENAME COLUMN {} TO {}", name,
                                     sql::name(from.name), sql::name(to.name)));
  }
  std::erase_if(rest.changed,
                [](const auto& change) { return change.from.declared == change.to.declared; });
  if (!rest.empty()) statements.push_back(table.ddl(name, rest));
  return statements;
}

TableDraft::TableDraft(ServerTable table, std::optional<std::string> share)
    : table_(std::move(table)), share_(std::move(share)), stamp_(stamp()) {
  // Links to parts that a mutation has yet to reach would lose it.
  if (stamp_.open_mutations > 0) {
    fail("table '{}' has a mutation that is not done; wait for it, or end it with KILL MUTATION",
         table_.bare_name());
  }
  if (!share_) table_.require_none_detached(stamp_.detached_parts);
  table_.require_all_seen(stamp_.seen_rows, stamp_.stored_rows);
}

TableDraft::Stamp TableDraft::stamp() const {
  const std::string counts =
      table_.columns() ? fmt::format("(SELECT (count(), countIf(_row_exists)) FROM {} WHERE {})",
                                     table_.name(), in_share("_partition_id"))
                       : "(0, 0)";
  // The subqueries run first, so the rows are counted before the parts are.
  const TextRow row =
      table_
          .rows(fmt::format(
                    "WITH {2} AS dimsmith_counts, (SELECT (max(`block_numbers.number`[1]), "
                    "countIf(NOT is_done)) "
                    "FROM system.mutations WHERE {1}) AS dimsmith_mutations, "
                    "active AND rows > 0 AND NOT startsWith(partition_id, 'patch-') AND {3} AS "
                    "dimsmith_counted "
                    "SELECT (SELECT any(cityHash64(uuid, create_table_query)) FROM system.tables "
                    "WHERE {0}), "
                    "max(max_block_number), dimsmith_mutations.1, dimsmith_mutations.2, "
                    "(SELECT count() FROM system.detached_parts WHERE {1}), dimsmith_counts.1, "
                    "sumIf(rows, dimsmith_counted), dimsmith_counts.2, uniqExactIf(partition_id, "
                    "dimsmith_counted) "
                    "FROM system.parts WHERE {1}",
                    table_.is_named_by("name"), table_.is_named_by("table"), counts,
                    in_share("partition_id")),
                {{"apply_deleted_mask", "0"}})
          .at(0);
  const std::string& created = table_.created_as();
  const bool rows_expire = created.find(" TTL ", created.find(") ENGINE = ")) != std::string::npos;
  return {.definition = row.at(0).value_or(""),
          .last_write = std::max(number_in(row, 1), number_in(row, 2)),
          .open_mutations = number_in(row, 3),
          .detached_parts = number_in(row, 4),
          .seen_rows = number_in(row, 5),
          .stored_rows = number_in(row, 6),
          .extent = number_in(row, rows_expire ? 8 : 7)};
}

void TableDraft::require_undisturbed() const {
  if (share_) return;
  const Stamp found = stamp();
  table_.require_none_detached(found.detached_parts);
  if (found.definition == stamp_.definition && found.last_write <= stamp_.last_write &&
      found.extent == stamp_.extent)
    return;
  fail(
      "table '{}' was changed by someone else during the load, which would have undone that; run "
      "it again",
      table_.bare_name());
}

std::string TableDraft::in_share(std::string_view partition_id) const {
  return share_ ? fmt::format("{} = partitionId({})", partition_id, sql::text(*share_)) : "1";
}

std::vector<TableDraft::Partition> TableDraft::partitions() {
  std::vector<Partition> found;
  for (const TextRow& row :
       table_.rows(fmt::format("SELECT partition_id, sum(data_uncompressed_bytes), sum(rows) FROM "
                               "system.parts WHERE {} AND active AND {} GROUP BY partition_id",
                               now().is_named_by("table"), in_share("partition_id")))) {
    found.push_back({row.at(0).value(), number_in(row, 1), number_in(row, 2)});
  }
  has_patches_ =
      std::erase_if(found, [](const auto& each) { return each.id.starts_with("patch-"); }) > 0;
  return found;
}

std::vector<TableDraft::Partition> TableDraft::survey(const std::string& touched) {
  const std::vector<TextRow> counts =
      table_.rows(fmt::format("SELECT _partition_id, countIf(NOT _row_exists), "
                              "countIf(_row_exists AND {}) FROM {} WHERE {} GROUP BY _partition_id",
                              touched, now().name(), in_share("_partition_id")),
                  {{"apply_deleted_mask", "0"}});
  std::vector<Partition> found = partitions();
  for (Partition& partition : found) {
    const auto row = std::ranges::find_if(
        counts, [&](const TextRow& each) { return each.at(0) == partition.id; });
    if (row == counts.end()) continue;
    partition.hidden = number_in(*row, 1);
    partition.touched = number_in(*row, 2);
  }
  return found;
}

void TableDraft::apply(const TableChange& change) {
  with_context(fmt::format("table '{}'", table_.bare_name()), [&] {
    const Evolution& evolution = change.evolution;
    using Creation = Evolution::Creation;
    if (evolution.creation == Creation::None) {
      if (!evolution.empty()) evolve(evolution);
    } else if (evolution.creation != Creation::IfMissing || !now().columns()) {
      twin_ = table_.beside(
          {.name = to_be_made(table_, change.table, evolution).make_twin(as_declared(evolution))});
      twin_->look();
    }
  });
  if (!change.deletes.empty() || !change.updates.empty()) replace_rows(change);
  for (const Rows& rows : change.inserts) {
    set_aside();
    insert(*rows());
  }
}

void TableDraft::set_aside() {
  if (twin_) return;
  const std::string twin = table_.make_twin({});
  link(twin, spell_each(partitions(), [](const Partition& each) { return each.id; }));
  twin_ = table_.as_twin(twin);
}

void TableDraft::evolve(const Evolution& evolution) {
  Evolution rest = as_declared(evolution);
  Evolution retyping{.changed = rest.changed};
  for (auto& [from, to] : retyping.changed) to.name = from.name;
  for (auto& [from, to] : rest.changed) from.declared = to.declared;
  std::erase_if(retyping.changed,
                [](const auto& change) { return change.from.declared == change.to.declared; });
  if (retyping.empty()) {
    set_aside();
  } else {
    const Strings all = spell_each(partitions(), [](const Partition& each) { return each.id; });
    const std::string twin = now().make_twin(retyping);
    copy(twin, all, "1");
    twin_ = table_.as_twin(twin);
  }
  for (const std::string& statement : alterations(now(), now().name(), rest)) table_.run(statement);
  twin_->look();
}

void TableDraft::replace_rows(const TableChange& change) {
  const auto rows_in = [](const Heap& heap, const Schema& columns) {
    return fmt::format("SELECT {} FROM {}", sql::names(names_of(columns)), heap.name);
  };
  const std::string deleted =
      is_true(sql::any_of(spell_each(change.deletes, [&](const Filter& filter) {
        const Heap among = filter.among ? heap_of(*filter.among()) : Heap();
        return filter_sql(now(), filter, among.columns, rows_in(among, among.columns));
      })));
  std::vector<Heap> updates;
  Strings finds;
  for (const Rows& rows : change.updates) {
    const Heap& update = updates.emplace_back(heap_of(*rows()));
    const Schema id = {update.columns.front()};
    finds.push_back(filter_sql(now(), {}, id, rows_in(update, id)));
    require_found(update, fmt::format("{} AND NOT {}", finds.back(), deleted));
  }
  const std::string updated = sql::any_of(finds);
  const std::string touched =
      is_true(sql::any_of({change.deletes.empty() ? "" : deleted, updated}));

  const std::vector<Partition> all = survey(touched);
  const bool may_mask =
      !change.erases && !has_patches_ && !contains(now().created_as(), "PROJECTION ");
  Strings kept;
  Strings masked;
  Strings copied;
  for (const Partition& each : all) {
    const bool is_worth_masking =
        each.bytes > kSmallBytes && (each.hidden + each.touched) * kRowsPerHidden <= each.rows;
    const bool stays = each.touched == 0 && (each.hidden == 0 || !change.erases);
    (stays ? kept : may_mask && is_worth_masking ? masked : copied).push_back(each.id);
  }
  if (kept.size() == all.size()) return;

  const std::string twin = now().make_twin({});
  if (!masked.empty()) mask(twin, masked, touched);
  link(twin, kept);
  copy(twin, copied, "NOT " + touched);
  if (!updates.empty())
    insert_updated(twin, updates, fmt::format("({}) AND NOT {}", updated, deleted));
  twin_ = now().as_twin(twin);
}

void TableDraft::require_found(const Heap& update, const std::string& condition) const {
  const TextRow counts =
      table_
          .rows(fmt::format("SELECT (SELECT count() FROM {}), count() FROM {} WHERE {}",
                            update.name, now().name(), condition))
          .at(0);
  if (counts[0] == counts[1]) return;
  fail("table '{}': an update of {} found {}; {} is not unique, or rows went during the load",
       table_.bare_name(), count_of(number_in(counts, 0), "row"), number_in(counts, 1),
       update.columns.front().name);
}

void TableDraft::insert_updated(const std::string& twin, const std::vector<Heap>& updates,
                                const std::string& condition) const {
  Strings updated;
  for (const Heap& update : updates) {
    for (size_t i = 1; i < update.columns.size(); ++i) updated.push_back(update.columns[i].name);
  }
  const Strings outdated = now().computed_from(updated);
  Strings names = stored_names(now());
  std::erase_if(names, [&](const std::string& name) { return has(outdated, name); });
  Strings old_values;
  Strings values;
  for (const std::string& name : names) {
    values.push_back(fmt::format("dimsmith_{}", values.size()));
    old_values.push_back(fmt::format("{} AS {}", sql::name(name), values.back()));
  }
  std::string joins;
  for (size_t u = 0; u < updates.size(); ++u) {
    Strings given = stored_values(updates[u]);
    std::string match;
    for (size_t i = 0; i < given.size(); ++i) {
      const size_t at = std::ranges::find(names, updates[u].columns[i].name) - names.begin();
      const std::string alias = fmt::format("dimsmith_{}_{}", u, i);
      given[i] += " AS " + alias;
      if (i == 0) match = fmt::format("dimsmith_{} = {}", at, alias);
      values.at(at) = fmt::format("if(dimsmith_found_{}, {}, {})", u, alias, values.at(at));
    }
    joins += fmt::format(
        " ANY LEFT JOIN (SELECT 1 AS dimsmith_found_{0}, {1} FROM {2}) AS update{0} ON {3}", u,
        join(given), updates[u].name, match);
  }
  table_.run(fmt::format("INSERT INTO {} ({}) SELECT {} FROM (SELECT {} FROM {} WHERE {}) AS old{}",
                         twin, sql::names(names), join(values), join(old_values), now().name(),
                         condition, joins),
             {{"join_use_nulls", "0"}});
}

void TableDraft::insert(RowStream& rows) const {
  const bool fits = std::ranges::all_of(rows.schema(), [&](const Column& column) {
    const Type& stored = column_of(now(), column.name).type;
    return stored.name == column.type.name && (stored.nullable || !column.type.nullable);
  });
  if (fits) return send(now().name(), rows);
  const Heap heap = heap_of(rows);
  table_.run(fmt::format("INSERT INTO {} ({}) SELECT {} FROM {}", now().name(),
                         sql::names(names_of(heap.columns)), join(stored_values(heap)), heap.name));
}

void TableDraft::link(const std::string& twin, const Strings& partitions) const {
  if (partitions.empty()) return;
  if (has_patches_) return copy(twin, partitions, "1");
  table_.run(fmt::format(
      "ALTER TABLE {} {}", twin, join(spell_each(partitions, [&](const auto& id) {
        return fmt::format("ATTACH PARTITION ID {} FROM {}", sql::text(id), now().name());
      }))));
}

void TableDraft::mask(const std::string& twin, const Strings& partitions,
                      const std::string& condition) const {
  // A merge would rename the parts, and hold up the DELETE.
  constexpr std::string_view kMergeLimit = "max_bytes_to_merge_at_max_space_in_pool";
  const bool pauses_merges = !contains(now().created_as(), kMergeLimit);
  if (pauses_merges)
    table_.run(fmt::format("ALTER TABLE {} MODIFY SETTING {} = 0", twin, kMergeLimit));
  link(twin, partitions);
  if (pauses_merges && partitions.size() == 1) fold_small_parts(now().as_twin(twin));
  table_.run(fmt::format("DELETE FROM {} WHERE {}", twin, condition));
  if (pauses_merges) table_.run(fmt::format("ALTER TABLE {} RESET SETTING {}", twin, kMergeLimit));
}

void TableDraft::copy(const std::string& twin, const Strings& partitions,
                      const std::string& condition) const {
  if (partitions.empty()) return;
  table_.run(
      fmt::format("INSERT INTO {0} ({1}) SELECT {1} FROM {2} WHERE _partition_id IN ({3}) AND {4}",
                  twin, sql::names(stored_names(now())), now().name(),
                  join(spell_each(partitions, sql::text)), condition));
}

void TableDraft::send(const std::string& table, RowStream& rows) const {
  FunctionStream named(
      rows.schema(), [&] { return next_with_names(rows); }, rows.server_query());
  // A heap has none of the table's defaults.
  (table == now().name() ? table_ : table_.beside({})).fill(table, named);
}

TableDraft::Heap TableDraft::heap_of(RowStream& rows) const {
  Heap heap{sql::name(table_.database()) + "." + table_.make_heap(rows.schema()), rows.schema()};
  send(heap.name, rows);
  return heap;
}

Strings TableDraft::stored_values(const Heap& heap) const {
  return spell_each(heap.columns, [&](const Column& column) {
    const StoredColumn& stored = column_of(now(), column.name);
    return exactly_as(sql::name(column.name), column.type, stored.type, stored);
  });
}

}  // namespace dimsmith::clickhouse
