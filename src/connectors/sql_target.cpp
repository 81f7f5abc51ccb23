#include "connectors/sql_target.h"

#include <algorithm>
#include <span>

#include <fmt/format.h>

#include "base/digest.h"
#include "base/error.h"
#include "data/chained_stream.h"
#include "data/function_stream.h"
#include "data/row_cursor.h"

namespace dimsmith {
namespace {

constexpr std::string_view kValues = "dimsmith_values";

std::string_view operator_of(Condition::Test test) {
  switch (test) {
    case Condition::Test::Equal: return "=";
    case Condition::Test::Below: return "<";
    case Condition::Test::Above: return ">";
    default: return ">=";
  }
}

/// A decimal integer of any length, modulo 2^64.
uint64_t wrapped(std::string_view number) {
  const bool negative = number.starts_with('-');
  uint64_t value = 0;
  for (const char digit : number.substr(negative ? 1 : 0)) value = value * 10 + (digit - '0');
  return negative ? -value : value;
}

/// An update that gives all of its rows the same times and flags, as one that closes versions does.
struct UniformUpdate {
  Schema columns;
  TextRow values;
  std::vector<int64_t> ids;

  static std::optional<UniformUpdate> of(RowStream& rows, const Zone& zone) {
    UniformUpdate update{rows.schema()};
    const Schema& columns = update.columns;
    const auto is_simple = [](const Column& c) {
      return c.type.is_time() || c.type.kind == Kind::Integer;
    };
    if (!std::ranges::all_of(columns, is_simple)) return std::nullopt;
    for (RowCursor row(rows, zone); row.next();) {
      for (size_t i = 1; i < columns.size(); ++i) {
        const auto value = row.is_null(i) ? std::nullopt : std::optional(row.text(i));
        if (update.ids.empty()) update.values.emplace_back(value);
        if (update.values[i - 1] != value) return std::nullopt;
      }
      update.ids.push_back(row.integer(0));
    }
    return update;
  }
};

}  // namespace

/// A filtered table as FROM clauses, each short enough for one statement.
class SqlTarget::Pieces {
 public:
  Pieces(SqlTarget& target, const TableName& table, const Filter& filter)
      : target_(target), from_(target.locate(table.name)) {
    Database& database = target.database();
    for (const auto& [column, test, value] : filter.conditions) {
      const std::string name = database.name(column.name);
      const std::string compared =
          fmt::format("{} {} {}", name, operator_of(test), target.literal(column.type, value));
      const bool or_null = test == Condition::Test::NullOrAtLeast && column.type.nullable;
      conditions_.push_back(or_null ? fmt::format("({} OR {} IS NULL)", compared, name) : compared);
    }
    if (!filter.highest.empty()) {
      conditions_.push_back(database.name(filter.highest) + " IS NOT NULL");
      order_ = fmt::format(" ORDER BY {} DESC LIMIT 1", database.name(filter.highest));
    }
    if (!filter.among) return;
    among_ = filter.among();
    cursor_.emplace(*among_, table.zone);
  }

  std::optional<std::string> next() {
    if (ended_) return std::nullopt;
    ended_ = !cursor_;
    Strings conditions = conditions_;
    if (cursor_) {
      const Strings tuples = next_tuples();
      if (tuples.empty()) return std::nullopt;
      std::string among = target_.is_among(from_, among_->schema(), tuples);
      ended_ = ended_ || among.empty();
      if (!among.empty()) conditions.push_back(std::move(among));
    }
    return from_ + (conditions.empty() ? "" : " WHERE ") + join(conditions, " AND ") + order_;
  }

 private:
  Strings next_tuples() {
    // MySQL gives up on the index for much longer lists.
    constexpr size_t kMostValues = 20'000;
    constexpr size_t kMostBytes = size_t{1} << 19U;
    const Schema& schema = among_->schema();
    Strings tuples;
    for (size_t bytes = 0; tuples.size() * schema.size() < kMostValues && bytes < kMostBytes;) {
      ended_ = !cursor_->next();
      if (ended_) break;
      std::string& tuple = tuples.emplace_back();
      for (size_t i = 0; i < schema.size(); ++i) {
        tuple.append(i == 0 ? "" : ",").append(target_.literal(schema[i].type, cursor_->text(i)));
      }
      bytes += tuple.size();
    }
    return tuples;
  }

  SqlTarget& target_;
  std::string from_;
  Strings conditions_;
  std::string order_;
  RowStreamPtr among_;
  std::optional<RowCursor> cursor_;
  bool ended_ = false;
};

RowStreamPtr SqlTarget::read(const TableName& table, const Schema& columns, const Filter& filter) {
  const auto pieces = std::make_shared<Pieces>(*this, table, filter);
  return std::make_unique<ChainedStream>(columns, [this, pieces, columns, zone = table.zone] {
    const std::optional<std::string> from = pieces->next();
    return from ? database().read(columns, *from, zone) : nullptr;
  });
}

Checksum SqlTarget::checksum(const TableName& table, const Schema& columns, const Filter& filter) {
  const Schema answer = {{"n", Type::integer(64)}, {"total", Type::text().with_nullable(true)}};
  Checksum total;
  for (Pieces pieces(*this, table, filter); const auto from = pieces.next();) {
    const std::string sums = fmt::format("(SELECT count(*) AS n, {} AS total FROM {}) AS t",
                                         sum_of_rows(columns), *from);
    const TextRow row = read_as_text(*database().read(answer, sums, {})).at(0);
    total = total + Checksum{wrapped(*row[0]), wrapped(row[1].value_or("0"))};
  }
  return total;
}

Strings SqlTarget::ddl(const std::string& table, const Evolution& evolution) {
  if (evolution.empty()) return {};
  if (evolution.creation == Evolution::Creation::None) return alter_table(table, evolution);
  Strings statements = create_table(table, evolution);
  if (evolution.creation == Evolution::Creation::Replace) {
    statements.insert(statements.begin(), "DROP TABLE IF EXISTS " + database().name(table));
  }
  return statements;
}

void SqlTarget::commit(const ChangeSet& changes, const std::function<ChangeSet()>& seal) {
  database().execute(begin());
  for (const TableChange& change : changes) evolve(change);
  write_all(changes);
  write_all(seal());
  database().execute("COMMIT");
}

Strings SqlTarget::create_table(const std::string& table, const Evolution& evolution) {
  Strings parts = spell_each(evolution.added, [&](const auto& each) { return definition(each); });
  if (!evolution.primary_key.empty()) {
    parts.push_back(fmt::format("PRIMARY KEY ({})", database().names(evolution.primary_key)));
  }
  Strings statements = {
      fmt::format("CREATE TABLE {}{} (\n  {})",
                  evolution.creation == Evolution::Creation::IfMissing ? "IF NOT EXISTS " : "",
                  database().name(table), join(parts, ",\n  "))};
  if (evolution.index.empty()) return statements;
  // Index names outlive a table's renaming, so a fixed one could be taken.
  const std::string index = companion_name(fmt::format("key_{}_", random_hex(3)), table);
  statements.push_back(fmt::format("CREATE INDEX {} ON {} ({})", database().name(index),
                                   database().name(table), database().names(evolution.index)));
  return statements;
}

std::string SqlTarget::literal(const Type& type, std::string_view value) {
  if (type.kind == Kind::Integer || type.kind == Kind::Decimal) return std::string(value);
  return type.binary ? fmt::format("x'{}'", to_hex(value)) : database().text(value);
}

std::string SqlTarget::is_among(const std::string& /*table*/, const Schema& columns,
                                const Strings& tuples) {
  const std::string names = database().names(names_of(columns));
  if (columns.size() == 1) return fmt::format("{} IN ({})", names, join(tuples, ","));
  return fmt::format("({}) IN (({}))", names, join(tuples, "),("));
}

std::string SqlTarget::update_from(const std::string& table, const std::string& values,
                                   const std::string& condition, const Strings& columns) {
  const Strings settings =
      spell_each(columns, [](const auto& column) { return fmt::format("{0} = v.{0}", column); });
  return fmt::format("UPDATE {0} AS t SET {1} FROM {2} AS v WHERE {3}", table, join(settings),
                     values, condition);
}

std::string SqlTarget::definition(const StoredColumn& column) {
  const std::string& value = column.default_value;
  return fmt::format("{} {}{}{}", database().name(column.name), column.declared,
                     column.type.nullable ? "" : " NOT NULL",
                     value.empty() ? "" : " DEFAULT " + literal(column.type, value));
}

void SqlTarget::evolve(const TableChange& change) {
  for (const std::string& statement : ddl(change.table.name, change.evolution)) {
    database().execute(statement);
  }
}

void SqlTarget::write(const TableChange& change) {
  for (const SqlText& statement : change.statements) {
    with_context(statement.origin, [&] {
      database().execute(
          statement.render([&](std::string_view value) { return database().text(value); }));
    });
  }
  for (const Filter& filter : change.deletes) {
    for (Pieces pieces(*this, change.table, filter); const auto from = pieces.next();) {
      database().execute("DELETE FROM " + *from);
    }
  }
  for (const Rows& rows : change.updates) {
    const auto [count, found] = update(change.table, rows);
    if (found == count) continue;
    fail("table '{}': an update of {} found {}; {} is not unique, or rows went during the load",
         change.table.name, count_of(count, "row"), found, rows()->schema().front().name);
  }
  for (const Rows& rows : change.inserts) {
    database().insert(locate(change.table.name), *rows(), change.table.zone);
  }
  if (change.upserts) *change.matched = upsert(change.table, *change.upserts(), change.key);
}

void SqlTarget::write_all(const ChangeSet& changes) {
  for (const TableChange& change : changes) write(change);
}

uint64_t SqlTarget::fill_values(const TableName& table, RowStream& rows) {
  Database& db = database();
  db.execute(fmt::format("CREATE TEMPORARY TABLE {} AS SELECT {} FROM {} LIMIT 0", db.name(kValues),
                         db.names(names_of(rows.schema())), locate(table.name)));
  uint64_t count = 0;
  FunctionStream counted = watched(rows, [&](const Batch& batch) { count += batch.rows; });
  db.insert(db.name(kValues), counted, table.zone);
  return count;
}

/// A list of ids takes half the time of a join with a temporary table.
std::pair<uint64_t, uint64_t> SqlTarget::update(const TableName& table, const Rows& rows) {
  constexpr size_t kMostIds = 20'000;
  const std::optional<UniformUpdate> uniform = UniformUpdate::of(*rows(), table.zone);
  if (!uniform) return update_by_join(table, rows);
  Database& db = database();
  const auto& [columns, values, ids] = *uniform;
  Strings settings;
  for (const auto& value : values) {
    const Column& column = columns[settings.size() + 1];
    settings.push_back(db.name(column.name) + " = " +
                       (value ? literal(column.type, *value) : "NULL"));
  }
  uint64_t found = 0;
  for (size_t at = 0; at < ids.size(); at += kMostIds) {
    found += db.execute(fmt::format(
        "UPDATE {} SET {} WHERE {} IN ({})", locate(table.name), join(settings),
        db.name(columns[0].name),
        fmt::join(std::span(ids).subspan(at, std::min(kMostIds, ids.size() - at)), ",")));
  }
  return {ids.size(), found};
}

std::pair<uint64_t, uint64_t> SqlTarget::update_by_join(const TableName& table, const Rows& rows) {
  Database& db = database();
  const std::string values = db.name(kValues);
  const RowStreamPtr stream = rows();
  const Schema& columns = stream->schema();
  const uint64_t count = fill_values(table, *stream);
  const Schema id = {columns.front()};
  prepare_for_join(values, db.names(names_of(id)));
  const uint64_t found =
      db.execute(update_from(locate(table.name), values, same_key(id),
                             quoted_names({columns.begin() + 1, columns.end()})));
  db.execute(drop_temporary(values));
  return {count, found};
}

uint64_t SqlTarget::upsert(const TableName& table, RowStream& rows, const Strings& key_names) {
  Database& db = database();
  const std::string values = db.name(kValues);
  const uint64_t count = fill_values(table, rows);
  Schema key;
  for (const std::string& name : key_names) key.push_back(*find_named(rows.schema(), name));
  const std::string names = db.names(key_names);
  prepare_for_join(values, names);
  const std::string repeated = fmt::format(
      "(SELECT {0} FROM {1} GROUP BY {0} HAVING count(*) > 1 LIMIT 1) AS r", names, values);
  for (const TextRow& row : read_as_text(*db.read(key, repeated, {}))) {
    fail("duplicate key: more than one row has {} = {}", join(key_names),
         join(spell_each(row, show_value_or_null)));
  }
  Schema others = rows.schema();
  std::erase_if(others, [&](const Column& column) { return has(key_names, column.name); });
  if (!others.empty())
    db.execute(update_from(locate(table.name), values, same_key(key), quoted_names(others)));
  const std::string fresh =
      fmt::format("{} AS v LEFT JOIN {} AS t ON {} WHERE t.{} IS NULL", values, locate(table.name),
                  same_key(key), db.name(key.front().name));
  // MySQL refuses even an INSERT of no rows if a column that it leaves out has no default.
  const bool any_fresh =
      !read_as_text(*db.read({{"n", Type::integer(64)}},
                             fmt::format("(SELECT 1 AS n FROM {} LIMIT 1) AS f", fresh), {}))
           .empty();
  const Strings columns = quoted_names(rows.schema());
  const uint64_t inserted =
      !any_fresh
          ? 0
          : db.execute(fmt::format("INSERT INTO {} ({}) {}SELECT v.{} FROM {}", locate(table.name),
                                   join(columns), insert_option(), join(columns, ", v."), fresh));
  db.execute(drop_temporary(values));
  return count - inserted;
}

Strings SqlTarget::quoted_names(const Schema& columns) {
  return spell_each(columns, [&](const Column& column) { return database().name(column.name); });
}

std::string SqlTarget::same_key(const Schema& key) {
  return join(spell_each(quoted_names(key),
                         [](const auto& name) { return fmt::format("t.{0} = v.{0}", name); }),
              " AND ");
}

}  // namespace dimsmith
