#include "connectors/odbc/odbc_database.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "connectors/odbc/fetched_rows.h"
#include "connectors/odbc/postgres_cursor.h"
#include "connectors/odbc/result_columns.h"
#include "data/row_cursor.h"
#include "engine/script.h"

namespace dimsmith {
namespace {

using odbc::Handle;

/// Places in the results of SQLTables and SQLPrimaryKeys.
enum : size_t { kCatalog, kSchema, kTable, kTableKind, kKeyColumn = 3, kKeyPlace };

class OdbcDatabase : public Database {
 public:
  explicit OdbcDatabase(const Connection& connection)
      : session_(connection), quote_(session_.info(SQL_IDENTIFIER_QUOTE_CHAR)) {}

  std::string name(std::string_view identifier) const override {
    return enclose(identifier, quote_.empty() ? '"' : quote_[0]);
  }

  std::string text(std::string_view value) const override {
    const bool is_unsafe = value.find('\0') != std::string_view::npos ||
                           (contains(value, "\\") && !session_.dialect().backslash_is_plain);
    if (is_unsafe)
      fail("{}: there is no telling how this system quotes {}", session_.label(),
           show_value(value));
    return std::string(session_.dialect().literal_prefix) + enclose(value, '\'');
  }

  uint64_t execute(const std::string& sql) override { return rows_changed(session_.execute(sql)); }

  StatementResult run(const std::string& statement, const Zone& zone) override {
    if (session_.dialect().is_postgres && fits_in_subquery(statement)) {
      const Schema columns = with_distinct_names(schema_of(session_.prepare(statement)));
      return {odbc::postgres_cursor_rows(session_, statement, columns, zone)};
    }
    if (session_.dialect().is_sqlite && fits_in_subquery(statement)) {
      const std::string from = fmt::format("({}\n) q", statement);
      return {read(describe(from), from, zone)};
    }
    Handle result = session_.execute(statement);
    const Schema columns = with_distinct_names(schema_of(result));
    if (columns.empty()) return {.changed = rows_changed(result)};
    return {odbc::fetched_rows(session_, std::move(result), columns, zone)};
  }

  void begin_snapshot() override {
    if (session_.dialect().snapshot.empty()) return;
    session_.begin_transaction();
    session_.execute(std::string(session_.dialect().snapshot));
  }

  std::string version() override {
    return fmt::format("{} {}", session_.info(SQL_DBMS_NAME), session_.info(SQL_DBMS_VER));
  }

  Strings databases() override {
    const std::string query(session_.dialect().all_databases);
    Strings found;
    for (const TextRow& row :
         texts(query.empty() ? session_.list_tables(SQL_ALL_CATALOGS, "", "", "")
                             : session_.execute(query))) {
      if (row.at(kCatalog)) found.push_back(row[kCatalog].value_or(""));
    }
    std::ranges::sort(found);
    return found;
  }

  std::vector<ListedTable> tables() override {
    const std::string schema = current_schema();
    std::map<std::string, bool> is_view;
    for (const TextRow& row : texts(session_.list_tables(nullptr, nullptr, "%", "TABLE,VIEW"))) {
      if (schema.empty() || row.at(kSchema) == schema)
        is_view.emplace(row.at(kTable).value_or(""), row.at(kTableKind) == "VIEW");
    }
    std::vector<ListedTable> found;
    found.reserve(is_view.size());
    for (const auto& [table, view] : is_view) found.push_back({table, view});
    return found;
  }

  Strings primary_key(const std::string& table) override {
    std::map<int, std::string> by_place;
    for (const TextRow& row : texts(session_.list_key(current_schema(), table))) {
      by_place[parse_number<int>(row.at(kKeyPlace).value_or("")).value_or(0)] =
          row.at(kKeyColumn).value_or("");
    }
    return spell_each(by_place, [](const auto& entry) { return entry.second; });
  }

  Schema describe(const std::string& from) override {
    Schema schema;
    for (odbc::ResultColumn& found :
         odbc::result_columns(session_, session_.prepare("SELECT * FROM " + from))) {
      // Only a table says what is never NULL: a query may have an outer join.
      found.column.type.nullable = !found.is_never_null || from.starts_with('(');
      schema.push_back(found.column);
    }
    return schema;
  }

  RowStreamPtr read(const Schema& columns, const std::string& from, const Zone& zone) override {
    const std::string select =
        fmt::format("SELECT {} FROM {}", join(exact_values(columns, from)), from);
    if (session_.dialect().is_postgres)
      return odbc::postgres_cursor_rows(session_, select, columns, zone);
    return odbc::fetched_rows(session_, session_.execute(select), columns, zone);
  }

  Strings exact_values(const Schema& columns, const std::string& /*from*/) override {
    return spell_each(columns, [&](const Column& column) {
      const bool may_be_float = column.type.kind == Kind::Float ||
                                (column.type.kind == Kind::String && !column.type.binary);
      if (!session_.dialect().is_sqlite || !may_be_float) return name(column.name);
      // SQLite's driver would pass on only 15 digits.
      return fmt::format("CASE typeof({0}) WHEN 'real' THEN quote({0}) ELSE {0} END",
                         name(column.name));
    });
  }

  void insert(const std::string& /*table*/, RowStream& /*rows*/, const Zone& /*zone*/) override {
    fail_usage("{}: ODBC can only be a source", session_.label());
  }

 private:
  static uint64_t rows_changed(const Handle& statement) {
    SQLLEN count = 0;
    statement.check(SQLRowCount(statement.get(), &count));
    // A later statement's failure shows only with its result.
    while (statement.check(SQLMoreResults(statement.get()))) {
    }
    return static_cast<uint64_t>(std::max<SQLLEN>(count, 0));
  }

  bool fits_in_subquery(const std::string& statement) const {
    try {
      return is_query(statement) &&
             !schema_of(session_.prepare(fmt::format("SELECT 1 FROM ({}\n) q", statement))).empty();
    } catch (const Error&) {
      return false;
    }
  }

  Schema schema_of(const Handle& statement) const {
    Schema schema;
    for (const odbc::ResultColumn& found : odbc::result_columns(session_, statement))
      schema.push_back(found.column);
    return schema;
  }

  std::vector<TextRow> texts(Handle statement) const {
    const Schema columns(schema_of(statement).size(),
                         {"catalog", Type::text().with_nullable(true)});
    return read_as_text(*odbc::fetched_rows(session_, std::move(statement), columns, {}));
  }

  /// Empty if there is no telling.
  std::string current_schema() const {
    const std::string query(session_.dialect().current_schema);
    return query.empty() ? "" : texts(session_.execute(query)).at(0).at(0).value_or("");
  }

  odbc::Session session_;
  std::string quote_;
};

}  // namespace

std::unique_ptr<Database> open_odbc_source(const Connection& connection) {
  return std::make_unique<OdbcDatabase>(connection);
}

}  // namespace dimsmith
