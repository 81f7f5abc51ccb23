#include "connectors/odbc/result_columns.h"

#include <algorithm>
#include <array>

#include "connectors/odbc/utf16.h"
#include "connectors/sqlite/sqlite_types.h"

namespace dimsmith::odbc {
namespace {

struct Described {
  std::string name;
  std::string type_name;  ///< The system's own, in lower case.
  SQLSMALLINT type = 0;
  SQLULEN size = 0;
  SQLSMALLINT scale = 0;
  SQLSMALLINT nullable = SQL_NULLABLE_UNKNOWN;
  SQLLEN is_unsigned = 0;
};

Described describe_column(const Session& session, const Handle& statement, SQLUSMALLINT number) {
  constexpr SQLSMALLINT kLongestName = 1024;
  Described column;
  std::array<char, kLongestName> text{};
  SQLSMALLINT length = 0;
  if (session.is_wide()) {
    std::array<char16_t, kLongestName> name{};
    statement.check(SQLDescribeColW(statement.get(), number,
                                    reinterpret_cast<SQLWCHAR*>(name.data()), kLongestName, &length,
                                    &column.type, &column.size, &column.scale, &column.nullable));
    from_utf16(name.data(), column.name);
  } else {
    statement.check(SQLDescribeCol(statement.get(), number, reinterpret_cast<SQLCHAR*>(text.data()),
                                   kLongestName, &length, &column.type, &column.size, &column.scale,
                                   &column.nullable));
    column.name = text.data();
  }
  statement.check(SQLColAttribute(statement.get(), number, SQL_DESC_TYPE_NAME, text.data(),
                                  kLongestName, &length, nullptr));
  column.type_name = to_lower(text.data());
  statement.check(SQLColAttribute(statement.get(), number, SQL_DESC_UNSIGNED, nullptr, 0, nullptr,
                                  &column.is_unsigned));
  return column;
}

/// For a number whose column states no digits, as with a native PostgreSQL connection.
Type any_decimal() { return Type::decimal(65, 30); }

Type decimal_type(const Described& column, const Dialect& dialect) {
  // PostgreSQL's driver makes up these digits for a column that has none.
  const bool is_made_up = dialect.is_postgres && column.size == 28 && column.scale == 6;
  const int scale = std::max<int>(column.scale, 0);
  const SQLULEN digits = std::max<SQLULEN>(column.size + scale - column.scale, scale);
  if (is_made_up || column.size == 0 || digits > 76) return any_decimal();
  return Type::decimal(static_cast<int>(digits), scale);
}

Type type_of(const Described& column, const Dialect& dialect) {
  if (dialect.is_sqlite) return sqlite_declared_type(column.type_name).value_or(Type::text());
  const bool is_signed = column.is_unsigned == 0;
  switch (column.type) {
    case SQL_BIT: return Type::boolean();
    case SQL_TINYINT: return Type::integer(8, is_signed);
    case SQL_SMALLINT: return Type::integer(16, is_signed);
    case SQL_INTEGER: return Type::integer(32, is_signed);
    case SQL_BIGINT: return Type::integer(64, is_signed);
    case SQL_DECIMAL:
    case SQL_NUMERIC: return decimal_type(column, dialect);
    case SQL_REAL: return Type::floating(32);
    case SQL_FLOAT:
    case SQL_DOUBLE:
      // These are decimals that drivers call floats.
      return has({"number", "decfloat", "money"}, column.type_name) ? any_decimal()
                                                                    : Type::floating(64);
    case SQL_TYPE_DATE: return Type::date();
    case SQL_TYPE_TIMESTAMP: {
      Type type = Type::date_time(column.scale < 0 ? 6 : std::min<int>(column.scale, 6));
      type.has_zone =
          column.type_name == "timestamptz" || contains(column.type_name, "with local time zone");
      // The offset of such a value would be left out of its fields.
      return contains(column.type_name, "with time zone") ? Type::text() : type;
    }
    case SQL_BINARY:
    case SQL_VARBINARY:
    case SQL_LONGVARBINARY: return Type::bytes();
    default: return Type::text();
  }
}

}  // namespace

std::vector<ResultColumn> result_columns(const Session& session, const Handle& statement) {
  SQLSMALLINT count = 0;
  statement.check(SQLNumResultCols(statement.get(), &count));
  std::vector<ResultColumn> columns;
  while (std::ssize(columns) < count) {
    const Described found =
        describe_column(session, statement, static_cast<SQLUSMALLINT>(columns.size() + 1));
    const bool is_long = found.type == SQL_LONGVARCHAR || found.type == SQL_WLONGVARCHAR ||
                         found.type == SQL_LONGVARBINARY;
    columns.push_back({{found.name, type_of(found, session.dialect()).with_nullable(true)},
                       found.type_name,
                       found.nullable == SQL_NO_NULLS,
                       is_long ? 0 : found.size});
  }
  return columns;
}

}  // namespace dimsmith::odbc
