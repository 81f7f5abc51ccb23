#include "connectors/postgresql/postgres_database.h"

#include "base/error.h"
#include "base/log.h"
#include "connectors/postgresql/postgres_copy.h"
#include "connectors/postgresql/postgres_types.h"
#include "data/batch_builder.h"

namespace dimsmith {

namespace {

/// 64 bits that differ with the value and with `position`. The hash of a numeric ignores its sign
/// and that of a bigint folds it in half, so the sign and the bigint go in as seeds.
std::string hash_of_value(const std::string& column, const Type& type, size_t position) {
  if (type.kind == Kind::Integer) {
    return fmt::format("hashint4extended({}, {}::bigint)", position, column);
  }
  if (type.kind == Kind::Decimal) {
    return fmt::format(
        "hashint4extended({1}, hash_numeric_extended({0}::numeric, ({0}::numeric < 0)::int))",
        column, position);
  }
  if (type.is_time()) {
    return fmt::format("timestamp_hash_extended({}::timestamp, {})", column, position);
  }
  return fmt::format("hashtextextended({}::text COLLATE \"C\", {})", column, position);
}

}  // namespace

PostgresDatabase::PostgresDatabase(const Connection& connection)
    : settings_(connection), session_(connection) {
  // The join leaves out settings that an older server lacks. A connection may idle for a long time
  // while the others of a load work.
  session_.execute(
      "SELECT set_config(name, value, false) FROM pg_settings JOIN (VALUES "
      "('DateStyle', 'ISO, YMD'), ('IntervalStyle', 'postgres'), ('TimeZone', 'UTC'), "
      "('extra_float_digits', '3'), ('bytea_output', 'hex'), "
      "('jit', 'off'), ('standard_conforming_strings', 'on'), ('idle_session_timeout', '0'), "
      "('idle_in_transaction_session_timeout', '0')) AS pinned(name, value) USING (name)");
  if (connection.schema.empty()) return;
  session_.execute("SET search_path = " + PostgresDatabase::name(connection.schema));
  if (!session_.query("SELECT current_schema()").at(0).at(0)) {
    fail("{}: there is no schema '{}' that this user may use", session_.label(), connection.schema);
  }
}

std::string PostgresDatabase::name(std::string_view identifier) const {
  constexpr size_t kLongest = 63;
  if (identifier.size() > kLongest) {
    fail("{}: the name '{}' has {} bytes, and PostgreSQL keeps only {}", session_.label(),
         identifier, identifier.size(), kLongest);
  }
  return enclose(identifier, '"');
}

std::string PostgresDatabase::text(std::string_view value) const {
  if (value.find('\0') != std::string_view::npos) {
    fail("{}: PostgreSQL's text cannot hold the NUL character in {}", session_.label(),
         show_value(value));
  }
  return enclose(value, '\'');
}

std::vector<std::unique_ptr<Database>> PostgresDatabase::begin_shared_snapshot(
    size_t count, const Strings& /*relations*/) {
  constexpr const char* kBegin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
  constexpr int kAttempts = 5;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    session_.execute(kBegin);
    const std::string snapshot =
        count == 0 ? "" : first_column(session_.query("SELECT pg_export_snapshot()")).at(0);
    if (!hold_described_tables()) {
      session_.execute("ROLLBACK");
      continue;
    }
    std::vector<std::unique_ptr<Database>> others;
    while (others.size() < count) {
      Database& other = *others.emplace_back(open_postgres_source(settings_));
      other.execute(kBegin);
      other.execute("SET TRANSACTION SNAPSHOT " + text(snapshot));
    }
    return others;
  }
  fail("{}: the source tables keep being truncated or rewritten", session_.label());
}

/// A table that is truncated or rewritten after a snapshot began looks empty to it. So this locks
/// the tables, and tells whether each still has the file that the snapshot knows.
bool PostgresDatabase::hold_described_tables() {
  session_.survive_failures();
  for (const std::string& from : described_) {
    try {
      session_.execute(fmt::format("SELECT FROM (SELECT FROM {}) AS t LIMIT 0", from));
      session_.survive_failures();
    } catch (const Error& error) {
      log::debug("its read will fail too: {}", error.what());
    }
  }
  return session_
      .query(
          "SELECT 1 FROM pg_locks l LEFT JOIN pg_class c ON c.oid = l.relation "
          "WHERE l.pid = pg_backend_pid() AND l.locktype = 'relation' AND (c.oid IS NULL OR "
          "(c.relfilenode <> 0 AND c.relfilenode <> pg_relation_filenode(c.oid)))")
      .empty();
}

StatementResult PostgresDatabase::run(const std::string& statement, const Zone& zone) {
  if (find_word(trim(statement), "COPY") == 0 &&
      (find_word(statement, "STDIN") != std::string::npos ||
       find_word(statement, "STDOUT") != std::string::npos)) {
    fail_usage("COPY cannot use STDIN or STDOUT here; use 'dimsmith import' or 'dimsmith export'");
  }
  std::vector<PostgresField> fields = session_.describe(statement);
  if (fields.empty()) return {.changed = session_.execute(statement)};
  Schema columns;
  for (PostgresField& field : fields) {
    columns.push_back({field.name, postgres_type(field).with_nullable(true)});
    field.name = fmt::format("c{}", columns.size());
  }
  columns = with_distinct_names(columns);
  const std::string select = fmt::format(
      "WITH dimsmith_result ({}) AS ({}\n) SELECT {} FROM dimsmith_result", join(names_of(fields)),
      statement, join(spell_each(fields, [&](const auto& field) { return exact(field); })));
  try {
    session_.describe(select);
  } catch (const Error&) {
    // SHOW, EXPLAIN and the like cannot be copied.
    for (Column& column : columns) column.type = Type::text().with_nullable(true);
    return {stream_of(columns, session_.query(statement))};
  }
  session_.execute(fmt::format("COPY ({}) TO STDOUT", select));
  return {receive_copy(session_, columns, zone)};
}

std::string PostgresDatabase::version() {
  return "PostgreSQL " + first_column(session_.query("SHOW server_version")).at(0);
}

Strings PostgresDatabase::databases() {
  return first_column(
      session_.query("SELECT datname FROM pg_database WHERE NOT datistemplate ORDER BY 1"));
}

std::vector<ListedTable> PostgresDatabase::tables() {
  // A partition's rows are its parent's.
  return listed(
      session_.query("SELECT relname, (relkind IN ('v', 'm'))::int FROM pg_class c JOIN "
                     "pg_namespace n ON n.oid = relnamespace "
                     "WHERE relkind IN ('r', 'p', 'f', 'v', 'm') AND NOT relispartition AND "
                     "pg_table_is_visible(c.oid) "
                     "AND nspname = ANY (current_schemas(false)) ORDER BY 1"));
}

Strings PostgresDatabase::primary_key(const std::string& table) {
  return first_column(session_.query(fmt::format(
      "SELECT attname FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY "
      "(conkey) "
      "WHERE conrelid = to_regclass({}) AND contype = 'p' ORDER BY array_position(conkey, attnum)",
      text(name(table)))));
}

Schema PostgresDatabase::describe(const std::string& from) {
  Schema schema;
  for (const PostgresField& field : session_.describe("SELECT * FROM " + from)) {
    schema.push_back({field.name, postgres_type(field).with_nullable(true)});
  }
  described_.insert(from);
  // Only a table says what is never NULL: a query may have an outer join.
  for (const TextRow& row : session_.query(
           fmt::format("SELECT attname FROM pg_attribute JOIN pg_class c ON c.oid = attrelid "
                       "WHERE attnum > 0 AND attnotnull AND relkind IN ('r', 'p') AND "
                       "pg_table_is_visible(c.oid) "
                       "AND '\"' || replace(relname, '\"', '\"\"') || '\"' = {}",
                       text(from)))) {
    if (Column* column = find_named(schema, row.at(0).value())) column->type.nullable = false;
  }
  return schema;
}

Strings PostgresDatabase::exact_values(const Schema& columns, const std::string& from) {
  const std::vector<PostgresField> fields =
      session_.describe(fmt::format("SELECT {} FROM {}", names(names_of(columns)), from));
  return spell_each(fields, [&](const auto& field) { return exact(field); });
}

RowStreamPtr PostgresDatabase::read(const Schema& columns, const std::string& from,
                                    const Zone& zone) {
  const Strings values = exact_values(columns, from);
  session_.execute(fmt::format("COPY (SELECT {} FROM {}) TO STDOUT", join(values), from));
  return receive_copy(session_, columns, zone);
}

void PostgresDatabase::insert(const std::string& table, RowStream& rows, const Zone& zone) {
  const std::string columns = names(names_of(rows.schema()));
  std::vector<bool> arrays;
  for (const PostgresField& field :
       session_.describe(fmt::format("SELECT {} FROM {}", columns, table)))
    arrays.push_back(is_array(field));
  session_.execute(fmt::format("COPY {} ({}) FROM STDIN", table, columns));
  send_copy(session_, rows, zone, arrays);
}

std::string PostgresDatabase::row_hash(const Schema& columns) const {
  return fmt::format("({} & 4294967295)", wide_row_hash(columns));
}

std::string PostgresDatabase::wide_row_hash(const Schema& columns) const {
  Strings hashes;
  for (const auto& [column, type] : columns) {
    hashes.push_back(
        fmt::format("coalesce({}, 0)", hash_of_value(name(column), type, hashes.size() + 1)));
  }
  // Hashing once more keeps two rows that swap values from keeping their sum.
  return fmt::format("hashint4extended(0, {})", join(hashes, " # "));
}

/// An expression that prints as the field's plain type reads.
std::string PostgresDatabase::exact(const PostgresField& field) {
  const std::string column = name(field.name);
  if (is_postgres_scalar(field))
    return column + std::string(postgres_read_cast(field, settings_.keeps_padding));
  return is_array(field) ? fmt::format("to_json({})", column) : column;
}

bool PostgresDatabase::is_array(const PostgresField& field) {
  return !is_postgres_scalar(field) &&
         session_.query(fmt::format("SELECT typcategory FROM pg_type WHERE oid = {}", field.type))
                 .at(0)
                 .at(0) == "A";
}

std::unique_ptr<Database> open_postgres_source(const Connection& connection) {
  return std::make_unique<PostgresDatabase>(connection);
}

}  // namespace dimsmith
