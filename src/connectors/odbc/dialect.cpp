#include "connectors/odbc/dialect.h"

#include <array>

namespace dimsmith::odbc {
namespace {

constexpr std::array kDialects = {
    Dialect{
        .system = "PostgreSQL",
        .driver_options = "UseDeclareFetch=0;BoolsAsChar=0;ByteaAsLongVarBinary=1;LFConversion=0;",
        .session_setup = "SELECT set_config('TimeZone', 'UTC', false), "
                         "set_config('extra_float_digits', '3', false), "
                         "set_config('DateStyle', 'ISO, YMD', false), "
                         "set_config('standard_conforming_strings', 'on', false)",
        .snapshot = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY",
        .current_schema = "SELECT current_schema()",
        .all_databases = "SELECT datname FROM pg_database WHERE NOT datistemplate",
        .backslash_is_plain = true,
        .is_postgres = true},
    Dialect{.system = "SQLite",
            .driver_options = "StepAPI=1;BigInt=1;",
            .snapshot = "PRAGMA query_only = 1",
            .all_databases = "SELECT name FROM pragma_database_list",
            .backslash_is_plain = true,
            .is_sqlite = true},
    Dialect{.system = "Oracle",
            .session_setup = "ALTER SESSION SET NLS_NUMERIC_CHARACTERS = '.,' TIME_ZONE = 'UTC'",
            .snapshot = "SET TRANSACTION READ ONLY",
            .current_schema = "SELECT SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA') FROM dual",
            .backslash_is_plain = true},
    Dialect{.system = "Microsoft SQL Server",
            .current_schema = "SELECT SCHEMA_NAME()",
            .literal_prefix = "N",
            .backslash_is_plain = true},
};

}  // namespace

const Dialect& dialect_of(std::string_view system) {
  static constexpr Dialect kUnknown;
  for (const Dialect& dialect : kDialects) {
    if (dialect.system == system) return dialect;
  }
  return kUnknown;
}

}  // namespace dimsmith::odbc
