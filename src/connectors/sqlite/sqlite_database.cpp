#include "connectors/sqlite/sqlite_database.h"

#include <cmath>

#include <sqlite3.h>
#include <xxhash.h>

#include "base/digest.h"
#include "base/error.h"
#include "connectors/sqlite/sqlite_types.h"
#include "data/batch_builder.h"
#include "data/row_cursor.h"
#include "engine/script.h"

namespace dimsmith {
namespace {

std::string_view bytes_of(sqlite3_value* value) {
  const void* bytes = sqlite3_value_type(value) == SQLITE_BLOB ? sqlite3_value_blob(value)  //
                                                               : sqlite3_value_text(value);
  return {static_cast<const char*>(bytes), static_cast<size_t>(sqlite3_value_bytes(value))};
}

void hash_values(sqlite3_context* context, int count, sqlite3_value** values) {
  uint64_t hash = 0;
  for (int i = 0; i < count; ++i) {
    const int type = sqlite3_value_type(values[i]);
    const auto mix = [&](const void* bytes, size_t size) {
      hash = XXH3_64bits_withSeed(bytes, size, hash + static_cast<uint64_t>(type));
    };
    if (type == SQLITE_INTEGER) {
      const int64_t number = sqlite3_value_int64(values[i]);
      mix(&number, sizeof number);
    } else if (type == SQLITE_FLOAT) {
      const double number = sqlite3_value_double(values[i]);
      mix(&number, sizeof number);
    } else {
      const std::string_view bytes = bytes_of(values[i]);
      mix(bytes.data(), bytes.size());
    }
  }
  // 32 bits, so that sum() overflows only past two billion rows.
  sqlite3_result_int64(context, static_cast<uint32_t>(hash));
}

/// SQLite keeps a number in a DECIMAL column as a double, and prints 15 digits of it.
std::string double_as_decimal(double number, int scale) {
  std::string fixed = fmt::format("{:.{}f}", number, scale);
  std::string printed = fmt::format("{:.15g}", number);
  const bool same = parse_number<double>(fixed) == parse_number<double>(printed);
  if (!same) return printed;
  return contains(printed, "e") ? fixed : printed;
}

}  // namespace

class SqliteDatabase::Statement {
 public:
  Statement(const SqliteDatabase& database, const std::string& sql) : database_(database) {
    sqlite3_stmt* prepared = nullptr;
    check(sqlite3_prepare_v2(database.handle_.get(), sql.data(), static_cast<int>(sql.size()),
                             &prepared, nullptr));
    statement_.reset(prepared);
  }

  sqlite3_stmt* get() const { return statement_.get(); }
  int column_count() const { return sqlite3_column_count(get()); }
  sqlite3_value* value(int column) const { return sqlite3_column_value(get(), column); }

  /// Whether there is a row.
  bool step() const {
    const int code = sqlite3_step(get());
    if (code != SQLITE_ROW && code != SQLITE_DONE) database_.fail_with_last_error();
    return code == SQLITE_ROW;
  }

  void bind(RowCursor& row, size_t column) const {
    const int position = static_cast<int>(column) + 1;
    const Type& type = row.schema()[column].type;
    const bool whole = type.kind == Kind::Integer || type.kind == Kind::Bool;
    if (row.is_null(column)) {
      check(sqlite3_bind_null(get(), position));
    } else if (whole && (type.is_signed || row.integer(column) >= 0)) {
      check(sqlite3_bind_int64(get(), position, row.integer(column)));
    } else if (type.kind == Kind::Float && !std::isnan(row.floating(column))) {
      check(sqlite3_bind_double(get(), position, row.floating(column)));
    } else if (const std::string_view text = row.text(column); type.binary) {
      check(sqlite3_bind_blob64(get(), position, text.data(), text.size(), SQLITE_STATIC));
    } else {
      check(sqlite3_bind_text64(get(), position, text.data(), text.size(), SQLITE_STATIC,
                                SQLITE_UTF8));
    }
  }

 private:
  void check(int code) const {
    if (code != SQLITE_OK) database_.fail_with_last_error();
  }

  const SqliteDatabase& database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_{nullptr, sqlite3_finalize};
};

class SqliteDatabase::StatementRows : public RowByRowStream {
 public:
  StatementRows(const SqliteDatabase& database, const std::string& sql, const Schema& columns,
                const Zone& zone)
      : RowByRowStream(columns, zone), statement_(database, sql) {}

 private:
  bool add_row() override {
    if (!statement_.step()) return false;
    const Schema& columns = schema();
    for (size_t i = 0; i < columns.size(); ++i) {
      add_value(i, columns[i].type, statement_.value(static_cast<int>(i)));
    }
    return true;
  }

  void add_value(size_t column, const Type& type, sqlite3_value* value) {
    const int stored = sqlite3_value_type(value);
    if (stored == SQLITE_NULL) {
      builder().add_null(column);
    } else if (stored == SQLITE_INTEGER && type.kind == Kind::Integer) {
      builder().add_integer(column, sqlite3_value_int64(value));
    } else if (stored != SQLITE_FLOAT) {
      builder().add_text(column, bytes_of(value));
    } else if (const double number = sqlite3_value_double(value); type.kind == Kind::Float) {
      builder().add_float(column, number);
    } else {
      builder().add_text(column, type.kind == Kind::Decimal ? double_as_decimal(number, type.scale)
                                                            : fmt::format("{}", number));
    }
  }

  Statement statement_;
};

SqliteDatabase::SqliteDatabase(const Connection& connection, int flags)
    : label_(label_of(connection)), handle_(nullptr, sqlite3_close_v2) {
  sqlite3* opened = nullptr;
  const int code =
      sqlite3_open_v2(connection.database.c_str(), &opened, flags | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(opened);
  if (code != SQLITE_OK) fail_with_last_error();
  sqlite3_busy_timeout(opened, std::min(connection.timeout_seconds, 86'400) * 1000);
  sqlite3_create_function(opened, "dimsmith_hash", -1, SQLITE_UTF8 | SQLITE_DETERMINISTIC, nullptr,
                          hash_values, nullptr, nullptr);
}

std::string SqliteDatabase::text(std::string_view value) const {
  if (value.find('\0') == std::string_view::npos) return enclose(value, '\'');
  return fmt::format("CAST(x'{}' AS TEXT)", to_hex(value));
}

uint64_t SqliteDatabase::execute(const std::string& sql) {
  query(sql);
  return static_cast<uint64_t>(sqlite3_changes64(handle_.get()));
}

StatementResult SqliteDatabase::run(const std::string& statement, const Zone& zone) {
  const Statement prepared(*this, statement);
  if (prepared.get() == nullptr) fail_usage("the statement is empty");
  // SQLite would pass over all but the first.
  std::string first = sqlite3_sql(prepared.get());
  if (!split_script(statement.substr(first.size())).empty())
    fail("{}: give one statement at a time", label_);
  if (prepared.column_count() == 0) return {.changed = execute(first)};
  if (is_query(first) && sqlite3_stmt_readonly(prepared.get()) != 0) {
    if (first.ends_with(';')) first.pop_back();
    const std::string from = fmt::format("({}\n) AS q", first);
    return {read(describe(from), from, zone)};
  }
  Schema columns;
  for (int i = 0; i < prepared.column_count(); ++i) {
    columns.push_back({sqlite3_column_name(prepared.get(), i), Type::text().with_nullable(true)});
  }
  return {stream_of(with_distinct_names(columns), query(first))};
}

std::string SqliteDatabase::version() {
  tables();  // Only a read shows that the file is a database.
  return fmt::format("SQLite {}", sqlite3_libversion());
}

Strings SqliteDatabase::databases() {
  return first_column(query("SELECT name FROM pragma_database_list ORDER BY 1"));
}

void SqliteDatabase::begin_snapshot() {
  execute("PRAGMA query_only = 1");
  execute("BEGIN");
}

std::vector<ListedTable> SqliteDatabase::tables() {
  return listed(
      query("SELECT name, type = 'view' FROM sqlite_master WHERE type IN ('table', 'view') "
            "AND name NOT GLOB 'sqlite_*' ORDER BY 1"));
}

Strings SqliteDatabase::primary_key(const std::string& table) {
  return first_column(query(
      fmt::format("SELECT name FROM pragma_table_info({}) WHERE pk > 0 ORDER BY pk", text(table))));
}

Schema SqliteDatabase::describe(const std::string& from) {
  const Statement statement(*this, fmt::format("SELECT * FROM {} LIMIT 0", from));
  statement.step();  // Only that notices DDL by another connection.
  Schema schema;
  for (int i = 0; i < statement.column_count(); ++i) {
    const std::string column = sqlite3_column_name(statement.get(), i);
    const char* declared = sqlite3_column_decltype(statement.get(), i);
    std::optional<Type> type = sqlite_declared_type(declared == nullptr ? "" : declared);
    if (!type) {
      // An expression has no type, so its values decide.
      const std::string kinds =
          query(fmt::format("SELECT group_concat(DISTINCT typeof({})) FROM {}", name(column), from))
              .at(0)
              .at(0)
              .value_or("");
      type = Type::text();
      for (const char* kind : {"integer", "real", "text", "blob"}) {
        if (contains(kinds, kind)) type = sqlite_declared_type(kind);
      }
      type->guessed = true;
    }
    schema.push_back({column, type->with_nullable(!never_null(from, column))});
  }
  return schema;
}

bool SqliteDatabase::never_null(const std::string& from, const std::string& column) {
  // Only a table says. Its INTEGER PRIMARY KEY is its row id.
  return !query(fmt::format("SELECT 1 FROM sqlite_master m, pragma_table_info(m.name) c "
                            "WHERE m.type = 'table' AND c.name = {} "
                            "AND '`' || replace(m.name, '`', '``') || '`' = {} COLLATE NOCASE "
                            "AND (c.`notnull` OR (c.pk = 1 AND upper(c.type) = 'INTEGER'))",
                            text(column), text(from)))
              .empty();
}

RowStreamPtr SqliteDatabase::read(const Schema& columns, const std::string& from,
                                  const Zone& zone) {
  const std::string sql = fmt::format("SELECT {} FROM {}", names(names_of(columns)), from);
  return std::make_unique<StatementRows>(*this, sql, columns, zone);
}

void SqliteDatabase::insert(const std::string& table, RowStream& rows, const Zone& zone) {
  const Schema& columns = rows.schema();
  const Statement statement(
      *this, fmt::format("INSERT OR ABORT INTO {} ({}) VALUES ({})", table,
                         names(names_of(columns)), join(Strings(columns.size(), "?"))));
  for (RowCursor cursor(rows, zone); cursor.next();) {
    for (size_t i = 0; i < columns.size(); ++i) statement.bind(cursor, i);
    statement.step();
    sqlite3_reset(statement.get());
  }
}

std::string SqliteDatabase::row_hash(const Schema& columns) const {
  // A function takes at most 127 arguments.
  constexpr size_t kPerCall = 100;
  std::string hash = "0";
  for (size_t i = 0; i < columns.size(); ++i) {
    if (i % kPerCall == 0) hash = fmt::format("dimsmith_hash({}{}", hash, i == 0 ? "" : ")");
    hash += ", " + name(columns[i].name);
  }
  return hash + ")";
}

/// A time is text in any of several spellings, so only the first test can use an index.
std::string SqliteDatabase::at_or_after(const Column& column, Micros reading) const {
  return fmt::format("({0} >= '{1}' AND strftime('%Y-%m-%d %H:%M:%f', {0}) >= '{2}')",
                     name(column.name), format_time(reading - kDay).substr(0, 10),
                     format_time(reading));
}

std::vector<TextRow> SqliteDatabase::query(const std::string& sql) {
  std::vector<TextRow> rows;
  for (const Statement statement(*this, sql); statement.step();) {
    TextRow& row = rows.emplace_back(statement.column_count());
    for (int i = 0; i < statement.column_count(); ++i) {
      sqlite3_value* value = statement.value(i);
      if (sqlite3_value_type(value) != SQLITE_NULL) row[i] = bytes_of(value);
    }
  }
  return rows;
}

void SqliteDatabase::fail_with_last_error() const {
  const int code = sqlite3_errcode(handle_.get());
  const int system_error = sqlite3_system_errno(handle_.get());
  const bool from_system = (code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && system_error != 0;
  fail("{}: {}{}", label_, sqlite3_errmsg(handle_.get()),
       from_system ? fmt::format(" ({})", std::generic_category().message(system_error)) : "");
}

std::unique_ptr<Database> open_sqlite_source(const Connection& connection) {
  // Not read-only, or it could not roll back what a crashed writer left.
  return std::make_unique<SqliteDatabase>(connection, SQLITE_OPEN_READWRITE);
}

}  // namespace dimsmith
