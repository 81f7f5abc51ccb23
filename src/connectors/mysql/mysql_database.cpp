#include "connectors/mysql/mysql_database.h"

#include <cppconn/driver.h>
#include <cppconn/prepared_statement.h>
#include <cppconn/resultset.h>
#include <cppconn/statement.h>

#include "base/digest.h"
#include "base/log.h"
#include "connectors/certificates.h"
#include "connectors/mysql/mysql_errors.h"
#include "connectors/mysql/mysql_insert.h"
#include "connectors/mysql/mysql_types.h"
#include "data/batch_builder.h"
#include "engine/script.h"

namespace dimsmith {
namespace {

::sql::ConnectOptionsMap connect_options(const Connection& settings) {
  ::sql::ConnectOptionsMap options;
  options["hostName"] = ::sql::SQLString(fmt::format("tcp://[{}]", settings.host));
  options["port"] = settings.port;
  options["userName"] = ::sql::SQLString(settings.user);
  options["password"] = ::sql::SQLString(settings.password);
  options["schema"] = ::sql::SQLString(settings.database);
  options["OPT_CONNECT_TIMEOUT"] = settings.connect_timeout_seconds;
  options["OPT_READ_TIMEOUT"] = settings.timeout_seconds;
  options["OPT_WRITE_TIMEOUT"] = settings.timeout_seconds;
  options["OPT_LOCAL_INFILE"] = 0;
  options["CLIENT_FOUND_ROWS"] = true;
  if (settings.tls) {
    options["sslEnforce"] = true;
    options["sslVerify"] = true;
    options["sslCA"] = ::sql::SQLString(trusted_certificates(settings).string());
  }
  return options;
}

::sql::Driver& mysql_driver() {
  // The driver's own lazy start is not thread-safe.
  static ::sql::Driver* const driver = get_driver_instance();
  return *driver;
}

struct QueryResult {
  QueryResult(::sql::Connection& connection, const std::string& sql,
              ::sql::ResultSet::enum_type type = ::sql::ResultSet::TYPE_SCROLL_INSENSITIVE)
      : statement(connection.createStatement()),
        rows(statement->setResultSetType(type)->execute(sql) ? statement->getResultSet()
                                                             : nullptr) {}

  std::unique_ptr<::sql::Statement> statement;
  std::unique_ptr<::sql::ResultSet> rows;  ///< Null if the statement gives none.
};

Schema schema_of(::sql::ResultSetMetaData& columns) {
  Schema schema;
  for (unsigned i = 1; i <= columns.getColumnCount(); ++i) {
    schema.push_back({columns.getColumnLabel(i), mysql_result_type(columns, i)});
  }
  return schema;
}

std::vector<TextRow> fetch_all(::sql::Connection& connection, const std::string& sql) {
  const QueryResult result(connection, sql);
  std::vector<TextRow> rows;
  while (result.rows && result.rows->next()) {
    TextRow& row = rows.emplace_back(result.rows->getMetaData()->getColumnCount());
    for (unsigned i = 0; i < row.size(); ++i) {
      if (!result.rows->isNull(i + 1)) row[i] = result.rows->getString(i + 1).asStdString();
    }
  }
  return rows;
}

/// 32 bits for a few integers and times, which costs half of what printing them does. Empty for
/// other columns.
std::string hash_of_numbers(const Database& database, const Schema& columns) {
  constexpr size_t kMostColumns = 4;
  constexpr std::string_view kPrime = "4294967291";
  if (columns.size() > kMostColumns) return {};
  std::string hash;
  const auto add = [&](const std::string& term) {
    hash = hash.empty() ? term : fmt::format("({} * 1000000007 + {}) % {}", hash, term, kPrime);
  };
  for (const auto& [column, type] : columns) {
    const std::string name = database.name(column);
    if (type.is_time()) {
      // A zero date has no seconds either.
      add(fmt::format("IFNULL(TO_SECONDS({}), 0){}", name,
                      hash.empty() ? fmt::format(" % {}", kPrime) : ""));
      if (type.scale > 0) add(fmt::format("IFNULL(MICROSECOND({}), 0)", name));
    } else if (type.kind == Kind::Integer) {
      // A bit operator makes it unsigned.
      std::string term = type.is_signed ? fmt::format("({} | 0)", name) : name;
      if (type.is_signed || type.bits > 32) term += fmt::format(" % {}", kPrime);
      add(type.nullable ? fmt::format("IFNULL({}, 2654435761)", term) : term);
    } else {
      return {};
    }
  }
  // A small number would leave only as many remainders.
  if (!hash.empty()) add("2654435761");
  return hash;
}

class MysqlRows : public RowByRowStream {
 public:
  MysqlRows(const Connection& settings, ::sql::Connection& connection, QueryResult result,
            const Schema& columns, const Zone& zone)
      : RowByRowStream(columns, zone),
        settings_(settings),
        connection_(connection),
        result_(std::move(result)) {}

  std::optional<Batch> next() override {
    return calling_mysql(settings_, [&] { return RowByRowStream::next(); });
  }

 private:
  bool add_row() override {
    ::sql::ResultSet& rows = *result_.rows;
    if (!rows.next()) {
      confirm_end();
      return false;
    }
    const Schema& columns = schema();
    for (unsigned i = 0; i < columns.size(); ++i) {
      const ::sql::SQLString value = rows.getString(i + 1);
      const std::string& text = value.asStdString();
      if (text.empty() ? rows.wasNull() : stands_for_null(columns[i].type, text)) {
        builder().add_null(i);
      } else {
        builder().add_text(i, text);
      }
    }
    return true;
  }

  static bool stands_for_null(const Type& type, std::string_view text) {
    return type.nullable && (type.kind == Kind::Date || type.kind == Kind::DateTime) &&
           text.starts_with("0000-00-00");
  }

  /// The driver throws only for a lost connection. When the server ends a result with an error, as
  /// after KILL QUERY or a time limit, it reports an ordinary end, so we ask the server.
  void confirm_end() {
    // A CALL ends with a result of its own.
    if (result_.statement->getMoreResults())
      fail("{}: the statement gives more than one result", label_of(settings_));
    if (fetch_all(connection_, "SHOW COUNT(*) ERRORS").at(0).at(0) == "0") return;
    const std::vector<TextRow> errors = fetch_all(connection_, "SHOW ERRORS");
    fail("{}: {}", label_of(settings_),
         errors.empty() ? "the server broke off the read" : errors.back().at(2).value_or(""));
  }

  const Connection& settings_;
  ::sql::Connection& connection_;
  QueryResult result_;
};

}  // namespace

MysqlDatabase::MysqlDatabase(Connection settings) : settings_(std::move(settings)) {
  calling_mysql(settings_, [&] {
    ::sql::ConnectOptionsMap options = connect_options(settings_);
    connection_.reset(mysql_driver().connect(options));
  });
  // The collation is one that the driver knows. A server-wide sql_select_limit would cut reads
  // short without a word. A connection may wait a long time for the others of a load.
  execute(
      "SET NAMES utf8mb4 COLLATE utf8mb4_general_ci, time_zone = '+00:00', "
      "sql_select_limit = 18446744073709551615, net_write_timeout = 3600, wait_timeout = 86400");
}

MysqlDatabase::~MysqlDatabase() = default;

std::string MysqlDatabase::text(std::string_view value) const {
  // A backslash means different things under different sql_modes; hex means the same in all.
  if (value.find_first_of(std::string_view("\\\0", 2)) == std::string_view::npos) {
    return enclose(value, '\'');
  }
  return fmt::format("_utf8mb4 x'{}'", to_hex(value));
}

uint64_t MysqlDatabase::execute(const std::string& sql) {
  return calling_mysql(settings_, [&] {
    const std::unique_ptr<::sql::Statement> statement(connection_->createStatement());
    statement->executeUpdate(sql);
    return statement->getUpdateCount();
  });
}

StatementResult MysqlDatabase::run(const std::string& statement, const Zone& zone) {
  if (is_query(statement) && gives_floats(statement)) {
    // Only read() gets all of a FLOAT's digits, and only a subquery with a LIMIT keeps its order.
    std::string from = fmt::format("({}\nLIMIT 18446744073709551615) AS q", statement);
    try {
      describe(from);
    } catch (const Error&) {
      from = fmt::format("({}\n) AS q", statement);
    }
    return {read(describe(from), from, zone)};
  }
  return calling_mysql(settings_, [&]() -> StatementResult {
    QueryResult result(*connection_, statement, ::sql::ResultSet::TYPE_FORWARD_ONLY);
    if (!result.rows) return {.changed = result.statement->getUpdateCount()};
    Schema columns = with_distinct_names(schema_of(*result.rows->getMetaData()));
    // SHOW and EXPLAIN put NULL in columns that they declare to have none.
    if (!is_query(statement)) {
      for (Column& column : columns) column.type.nullable = true;
    }
    return {std::make_unique<MysqlRows>(settings_, *connection_, std::move(result), columns, zone)};
  });
}

bool MysqlDatabase::gives_floats(const std::string& select) {
  return calling_mysql(settings_, [&] {
    const std::unique_ptr<::sql::PreparedStatement> prepared(connection_->prepareStatement(select));
    ::sql::ResultSetMetaData& columns = *prepared->getMetaData();
    for (unsigned i = 1; i <= columns.getColumnCount(); ++i) {
      if (columns.getColumnTypeName(i).asStdString().starts_with("FLOAT")) return true;
    }
    return false;
  });
}

std::string MysqlDatabase::version() {
  const std::string number = first_column(query("SELECT VERSION()")).at(0);
  return (contains(number, "MariaDB") ? "MariaDB " : "MySQL ") + number;
}

Strings MysqlDatabase::databases() {
  return first_column(query("SELECT SCHEMA_NAME FROM information_schema.SCHEMATA ORDER BY 1"));
}

void MysqlDatabase::begin_snapshot() {
  execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
  execute("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
}

/// Snapshots that begin while nobody can write to the tables see the same rows of them.
std::vector<std::unique_ptr<Database>> MysqlDatabase::begin_shared_snapshot(
    size_t count, const Strings& relations) {
  std::vector<std::unique_ptr<Database>> others;
  std::optional<MysqlDatabase> locker;
  if (count > 0) {
    try {
      for (size_t i = 0; i < count; ++i) others.push_back(open_mysql_source(settings_));
      // Writers queue behind a lock that is waited for, so the wait is short.
      locker.emplace(settings_).execute("SET lock_wait_timeout = 3");
      locker->execute(fmt::format("LOCK TABLES {} READ", join(relations, " READ, ")));
    } catch (const Error& error) {
      log::debug("no shared snapshot: {}", error.what());
      others.clear();
    }
  }
  begin_snapshot();
  for (const auto& other : others) other->begin_snapshot();
  return others;
}

std::vector<ListedTable> MysqlDatabase::tables() {
  return listed(
      query("SELECT TABLE_NAME, TABLE_TYPE LIKE '%VIEW' FROM information_schema.TABLES "
            "WHERE TABLE_SCHEMA = DATABASE() AND TABLE_TYPE <> 'SEQUENCE' ORDER BY 1"));
}

Strings MysqlDatabase::primary_key(const std::string& table) {
  return first_column(query(fmt::format(
      "SELECT COLUMN_NAME FROM information_schema.STATISTICS WHERE TABLE_SCHEMA = DATABASE() "
      "AND TABLE_NAME = {} AND INDEX_NAME = 'PRIMARY' ORDER BY SEQ_IN_INDEX",
      text(table))));
}

Schema MysqlDatabase::describe(const std::string& from) {
  return calling_mysql(settings_, [&] {
    const QueryResult result(*connection_, fmt::format("SELECT * FROM {} LIMIT 0", from));
    Schema columns = schema_of(*result.rows->getMetaData());
    for (auto& [name, type] : columns) type.nullable |= settings_.null_zero_dates && type.is_time();
    return columns;
  });
}

Strings MysqlDatabase::exact_values(const Schema& columns, const std::string& /*from*/) {
  return spell_each(columns, [&](const Column& column) { return exact(column); });
}

RowStreamPtr MysqlDatabase::read(const Schema& columns, const std::string& from, const Zone& zone) {
  const Strings values = exact_values(columns, from);
  const std::string sql = fmt::format("SELECT {} FROM {}", join(values), from);
  return calling_mysql(settings_, [&] {
    return std::make_unique<MysqlRows>(
        settings_, *connection_,
        QueryResult(*connection_, sql, ::sql::ResultSet::TYPE_FORWARD_ONLY), columns, zone);
  });
}

void MysqlDatabase::insert(const std::string& table, RowStream& rows, const Zone& zone) {
  const std::string head =
      fmt::format("INSERT INTO {} ({})", table, names(names_of(rows.schema())));
  calling_mysql(settings_, [&] { mysql_insert(*connection_, head, rows, zone); });
}

std::optional<std::vector<TextRow>> MysqlDatabase::query_if_exists(const std::string& sql) {
  return calling_mysql(settings_, [&]() -> std::optional<std::vector<TextRow>> {
    try {
      return fetch_all(*connection_, sql);
    } catch (const ::sql::SQLException& error) {
      constexpr int kNoSuchTable = 1146;
      if (error.getErrorCode() == kNoSuchTable) return std::nullopt;
      throw;
    }
  });
}

std::vector<TextRow> MysqlDatabase::query(const std::string& sql) {
  return calling_mysql(settings_, [&] { return fetch_all(*connection_, sql); });
}

std::string MysqlDatabase::row_hash(const Schema& columns) const {
  // Both ways are linear, so two rows that change alike could keep their sum. A prime's remainder
  // is not.
  const auto mixed = [](const std::string& hash) {
    return fmt::format("18446744073709551557 % ({} + 1)", hash);
  };
  if (const std::string hash = hash_of_numbers(*this, columns); !hash.empty()) return mixed(hash);
  const Strings values = spell_each(columns, [&](const Column& column) {
    std::string value = exact(column);
    // A row's text must stay under max_allowed_packet.
    const bool is_long = column.type.kind == Kind::String &&
                         (column.type.length == 0 || column.type.length > 65'535);
    if (is_long) value = fmt::format("CRC32({})", value);
    return column.type.nullable ? fmt::format("IFNULL({}, 0x1e)", value) : value;
  });
  return mixed(fmt::format("CRC32(CONCAT_WS(0x1f, {}))", join(values)));
}

std::string MysqlDatabase::exact(const Column& column) const {
  // A FLOAT is printed with six digits, a DOUBLE with all.
  const bool is_float = column.type.kind == Kind::Float && column.type.bits == 32;
  return name(column.name) + (is_float ? " + 0e0" : "");
}

std::unique_ptr<Database> open_mysql_source(const Connection& connection) {
  return std::make_unique<MysqlDatabase>(connection);
}

}  // namespace dimsmith
