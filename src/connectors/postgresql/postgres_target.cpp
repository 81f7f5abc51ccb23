#include "connectors/postgresql/postgres_target.h"

#include <algorithm>
#include <thread>

#include "base/digest.h"
#include "base/error.h"
#include "connectors/postgresql/postgres_database.h"
#include "connectors/postgresql/postgres_types.h"
#include "connectors/sql_target.h"
#include "connectors/table_ways.h"

namespace dimsmith {
namespace {

/// What follows ALTER COLUMN ... TYPE where PostgreSQL has no exact cast of its own.
std::string using_clause(const std::string& column, const Type& from, const StoredColumn& to) {
  if (to.type.binary) return fmt::format(" USING convert_to({}::text, 'UTF8')", column);
  if (to.type.kind == Kind::String) return "";
  if (from.kind == Kind::Bool) return fmt::format(" USING {}::integer", column);
  return same_family(from, to.type) ? "" : fmt::format(" USING {}::{}", column, to.declared);
}

class PostgresTarget : public SqlTarget {
 public:
  explicit PostgresTarget(const Connection& connection) : database_(without_padding(connection)) {
    // With row_security off, a policy that would hide rows is an error. A statement that waits for
    // a lock holds up the table's readers, so it does not wait long. At the default page cost, the
    // planner would scan a whole table to update one row in a hundred.
    database_.execute(
        "SELECT set_config('row_security', 'off', false), set_config('jit', 'off', false), "
        "set_config('lock_timeout', '60s', false), set_config('random_page_cost', '1.1', false), "
        "set_config('default_transaction_isolation', 'read committed', false)");
  }

  std::string canonical_name(const std::string& table) override { return table; }

  bool lock(const std::string& table, int seconds) override {
    const std::string attempt = fmt::format("SELECT pg_try_advisory_lock({})", lock_key(table));
    for (const Stopwatch waited; query(attempt).at(0).at(0) != "t";) {
      if (waited.seconds() >= seconds) return false;
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
    return true;
  }

  std::optional<StoredColumns> describe(const std::string& table) override {
    const std::optional<std::string> kind = kind_of(table);
    if (!kind) return std::nullopt;
    if (kind != "r" && kind != "p") {
      fail("{}: '{}' is a view or another relation that is not a table, so it cannot be loaded",
           database_.session().label(), table);
    }
    const auto fields = database_.session().describe("SELECT * FROM " + database_.name(table));
    StoredColumns columns;
    for (const TextRow& row :
         query("SELECT attname, format_type(atttypid, atttypmod), attnotnull OR typnotnull, "
               "atthasdef OR attidentity <> '' OR typdefault IS NOT NULL, attgenerated <> '' "
               "FROM pg_attribute JOIN pg_type t ON t.oid = atttypid WHERE " +
               columns_of(table) + " ORDER BY attnum")) {
      const PostgresField& field = fields.at(columns.size());
      columns.push_back({.name = row[0].value(),
                         .type = postgres_type(field).with_nullable(row[2] == "f"),
                         .declared = row[1].value(),
                         .has_default = row[3] == "t",
                         .generated = row[4] == "t",
                         .may_alter = !postgres_keeps_values(field),
                         .refuses_nul = true,
                         .bends = postgres_bending(row[1].value())});
    }
    return columns;
  }

  StoredColumns columns_for(const Schema& columns) const override {
    StoredColumns stored;
    for (const Column& column : columns) stored.push_back(postgres_column_for(column));
    return stored;
  }

  Strings cascades_from(const std::string& table) override {
    return spell_each(query("SELECT conrelid::regclass FROM pg_constraint WHERE confdeltype IN "
                            "('c', 'n', 'd') AND confrelid = " +
                            oid_of(table)),
                      [](const TextRow& row) { return row.at(0).value(); });
  }

  void commit(const ChangeSet& changes, const std::function<ChangeSet()>& seal) override {
    for (const TableChange& change : changes) {
      if (change.evolution.creation == Evolution::Creation::IfMissing) create_if_missing(change);
    }
    database_.execute("BEGIN");
    for (const TableChange& change : changes) {
      try {
        apply(change);
      } catch (const Error& error) {
        // PostgreSQL does not always say where.
        if (!contains(error.what(), "index row")) throw;
        fail("a key is too long for the index of table '{}'; key it by a hash instead ({})",
             change.table.name, error.what());
      }
    }
    write_all(seal());
    database_.execute("COMMIT");
  }

 private:
  Database& database() override { return database_; }
  std::vector<TextRow> query(const std::string& sql) { return database_.session().query(sql); }

  std::string oid_of(const std::string& table) const {
    return fmt::format("to_regclass({})", database_.text(database_.name(table)));
  }

  /// A condition on pg_attribute.
  std::string columns_of(const std::string& table) const {
    return fmt::format("attrelid = {} AND attnum > 0 AND NOT attisdropped", oid_of(table));
  }

  std::optional<std::string> kind_of(const std::string& table) {
    return query(fmt::format("SELECT (SELECT relkind FROM pg_class WHERE oid = {})", oid_of(table)))
        .at(0)
        .at(0);
  }

  /// From the table's name and the schema that it is in, or would be made in.
  std::string lock_key(const std::string& table) {
    const auto schema =
        query(fmt::format("SELECT coalesce((SELECT nspname FROM pg_class c JOIN pg_namespace n "
                          "ON n.oid = relnamespace WHERE c.oid = {}), current_schema())",
                          oid_of(table)));
    const std::string name = fmt::format("dimsmith {}/{}", schema.at(0).at(0).value_or(""), table);
    return fmt::format("x'{}'::bigint", sha256_hex(name).substr(0, 16));
  }

  /// Loads of different tables share such a table. Even with IF NOT EXISTS, the second to make it
  /// would wait for the first one's whole load, and then fail.
  void create_if_missing(const TableChange& change) {
    const std::string key = lock_key(change.table.name);
    database_.execute(fmt::format("SELECT pg_advisory_lock({})", key));
    database_.execute("BEGIN");
    if (!kind_of(change.table.name)) evolve(change);
    database_.execute("COMMIT");
    database_.execute(fmt::format("SELECT pg_advisory_unlock({})", key));
  }

  void apply(const TableChange& change) {
    const auto& [table, evolution] = std::tie(change.table.name, change.evolution);
    Strings statements;
    if (evolution.creation != Evolution::Creation::IfMissing) statements = ddl(table, evolution);
    const bool is_new = !statements.empty() && evolution.creation != Evolution::Creation::None;
    const size_t before_rows = statements.size() - (is_new ? indexing(table, evolution).size() : 0);
    for (size_t i = 0; i < before_rows; ++i) database_.execute(statements[i]);
    write(change);
    for (size_t i = before_rows; i < statements.size(); ++i) database_.execute(statements[i]);
    if (!is_new && (!change.inserts.empty() || change.upserts)) advance_sequences(table);
  }

  /// We give out the tks, but another writer may still take its own from a serial column.
  void advance_sequences(const std::string& table) {
    for (const TextRow& row :
         query(fmt::format("SELECT attname, pg_get_serial_sequence(attrelid::regclass::text, "
                           "attname) FROM pg_attribute WHERE {}",
                           columns_of(table)))) {
      if (!row[1]) continue;
      database_.execute(fmt::format(
          "SELECT setval({}, highest) FROM (SELECT max({})::bigint AS highest FROM {}) AS t, {} "
          "WHERE highest > last_value OR (highest = last_value AND NOT is_called)",
          database_.text(*row[1]), database_.name(*row[0]), database_.name(table), *row[1]));
    }
  }

  Strings create_table(const std::string& table, const Evolution& evolution) override {
    const Strings columns =
        spell_each(evolution.added, [&](const auto& each) { return definition(each); });
    Strings statements = indexing(table, evolution);
    statements.insert(
        statements.begin(),
        fmt::format("CREATE TABLE {} (\n  {})", database_.name(table), join(columns, ",\n  ")));
    return statements;
  }

  Strings indexing(const std::string& table, const Evolution& evolution) const {
    Strings statements;
    const auto add = [&](std::string_view command, std::string_view words, const Strings& columns) {
      if (columns.empty()) return;
      statements.push_back(fmt::format("{} {} {}({})", command, database_.name(table), words,
                                       database_.names(columns)));
    };
    add("ALTER TABLE", "ADD PRIMARY KEY ", evolution.primary_key);
    add("CREATE INDEX ON", "", evolution.index);
    Strings searched = evolution.primary_key;
    std::ranges::copy_if(evolution.index, std::back_inserter(searched),
                         [&](const auto& name) { return !has(evolution.primary_key, name); });
    if (!evolution.index.empty()) add("ANALYZE", "", searched);
    return statements;
  }

  Strings alter_table(const std::string& table, const Evolution& evolution) override {
    const std::string alter = fmt::format("ALTER TABLE {} ", database_.name(table));
    Strings statements;
    Strings clauses;
    for (const auto& [from, to] : evolution.changed) {
      const std::string column = database_.name(to.name);
      if (from.name != to.name) {
        statements.push_back(
            fmt::format("{}RENAME COLUMN {} TO {}", alter, database_.name(from.name), column));
      }
      if (from.declared != to.declared) {
        const bool is_text = to.type.kind == Kind::String && !to.type.binary;
        clauses.push_back(fmt::format("ALTER COLUMN {} TYPE {}{}{}", column, to.declared,
                                      is_text ? collation_of(table, from.name) : "",
                                      using_clause(column, from.type, to)));
      }
      if (to.type.nullable && !from.type.nullable) {
        clauses.push_back(fmt::format("ALTER COLUMN {} DROP NOT NULL", column));
      }
    }
    for (const StoredColumn& column : evolution.added) {
      clauses.push_back("ADD COLUMN " + definition(column));
    }
    if (!clauses.empty()) statements.push_back(alter + join(clauses));
    return statements;
  }

  /// A change of type drops a collation that it does not repeat.
  std::string collation_of(const std::string& table, const std::string& column) {
    const auto found = query(fmt::format(
        "SELECT format(' COLLATE %s.%I', collnamespace::regnamespace, collname) FROM pg_attribute "
        "JOIN pg_collation c ON c.oid = attcollation "
        "WHERE {} AND attname = {} AND collname <> 'default'",
        columns_of(table), database_.text(column)));
    return found.empty() ? "" : found[0][0].value();
  }

  std::string sum_of_rows(const Schema& columns) override {
    return fmt::format("sum({})", database_.wide_row_hash(columns));
  }

  std::string literal(const Type& type, std::string_view value) override {
    return type.binary ? fmt::format("'\\x{}'", to_hex(value)) : SqlTarget::literal(type, value);
  }

  std::string is_among(const std::string& table, const Schema& columns,
                       const Strings& tuples) override {
    if (columns.size() == 1) return SqlTarget::is_among(table, columns, tuples);
    // A list of tuples would become that many ORs. A first row of NULLs gives VALUES its types.
    const Strings nulls = spell_each(columns, [&](const Column& column) {
      return fmt::format("(SELECT {} FROM {} LIMIT 0)", database_.name(column.name), table);
    });
    return fmt::format("({}) IN (VALUES ({}),({}))", database_.names(names_of(columns)),
                       join(nulls), join(tuples, "),("));
  }

  std::string insert_option() const override { return "OVERRIDING SYSTEM VALUE "; }

  /// Nothing else analyzes a temporary table, and the planner must know how few rows it has.
  void prepare_for_join(const std::string& values, const std::string& id) override {
    database_.execute(fmt::format("ANALYZE {} ({})", values, id));
  }

  PostgresDatabase database_;
};

}  // namespace

std::unique_ptr<Target> open_postgres_target(const Connection& connection, Access /*access*/) {
  return std::make_unique<PostgresTarget>(connection);
}

}  // namespace dimsmith
